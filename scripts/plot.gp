# Plots the time of every solved sample against board size, with a panel for each problem.
#
#     gnuplot -c scripts/plot.gp DIR [OUT.svg]      OUT.svg defaults to DIR/time.svg

if (ARGC < 1) { print "usage: gnuplot -c plot.gp DIR [OUT.svg]"; exit status 2 }
timings = ARG1 . "/timings.csv"
set datafile separator comma
is_solved(problem) = strcol("status") eq "solved" && (problem eq "" || strcol("problem") eq problem)

# A pass over the file gathers a column's distinct values in `found`, as a list of words.
gather(name) = (strstrt(found, " " . name . " ") ? 0 : strlen(found = found . name . " "))
found = " "
stats timings using (is_solved("") ? gather(strcol("problem")) : 0) nooutput
problems = found
if (words(problems) == 0) { print timings . " has no solved sample to plot"; exit status 2 }

set terminal svg size 860, 400 * words(problems) background "white" font "sans,13" noenhanced
set output (ARGC > 1 ? ARG2 : ARG1 . "/time.svg")
set colorsequence podo  # Safe for colour-blind readers.
set grid
set key outside right top reverse Left
set xlabel "squares"
set ylabel "CPU time (µs)"
set format y "%g"

set multiplot layout words(problems), 1
do for [problem in problems] {
    unset logscale  # `stats` would drop the zeros.
    found = " "
    stats timings using (is_solved(problem) ? gather(strcol("solver")) : 0) nooutput
    set logscale xy
    set title problem
    plot for [solver in found] timings \
        using (column("squares")):(is_solved(problem) && strcol("solver") eq solver ? column("cpu_ns") / 1e3 : NaN) \
        with points pointsize 0.6 title solver
}
unset multiplot
