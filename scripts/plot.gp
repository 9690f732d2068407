# Plots the time of every solved sample against board size, a colour for each solver.
#
#     gnuplot -c scripts/plot.gp DIR [OUT.svg]      OUT.svg defaults to DIR/time.svg

if (ARGC < 1) { print "usage: gnuplot -c plot.gp DIR [OUT.svg]"; exit status 2 }
timings = ARG1 . "/timings.csv"
set datafile separator comma

# One pass over the file gathers the solvers' names.
solvers = " "
remember(name) = (strstrt(solvers, " " . name . " ") ? 0 : strlen(solvers = solvers . name . " "))
stats timings using (remember(strcol("solver"))) nooutput

set terminal svg size 860,480 background "white" noenhanced
set output (ARGC > 1 ? ARG2 : ARG1 . "/time.svg")
set logscale xy
set grid
set key outside right top reverse Left
set xlabel "squares"
set ylabel "CPU time (s)"

seconds(name) = (strcol("solver") eq name && strcol("status") eq "solved" ? column("cpu_ns") / 1e9 : NaN)
plot for [name in solvers] timings using (column("squares")):(seconds(name)) with points pointsize 0.6 title name
