//! The user's options for `sbatch`, read as `sbatch` reads them.
//!
//! `sbatch` takes options from the environment and then from the command line, and the later wins. As with any
//! `getopt_long`, a long name may be cut short (`--arr=1`), letters may be joined (`-vW`), and a value may be the next
//! word.

use crate::text::{InputError, bail, input_error};

/// The options that bear on a submission: the long name, and the letter if there is one.
const WATCHED: [(&str, Option<char>); 17] = [
    ("array", Some('a')),
    ("clusters", Some('M')),
    ("cpus-per-gpu", None),
    ("cpus-per-task", Some('c')),
    ("dependency", Some('d')),
    ("error", Some('e')),
    ("exclusive", None),
    ("external", None),
    ("help", Some('h')),
    ("oversubscribe", Some('s')),
    ("quiet", Some('Q')),
    ("test-only", None),
    ("tres-per-task", None),
    ("usage", None),
    ("version", Some('V')),
    ("wait", Some('W')),
    ("wrap", None),
];

/// The options that never take the next word as their value.
const FLAGS: &str = "consolidate-segments contiguous exclusive external get-user-env help hold ignore-pbs nice no-kill \
    no-requeue oom-kill-step overcommit oversubscribe parsable propagate quiet reboot requeue resv-ports spread-job \
    spread-segments stepmgr test-only usage use-min-nodes verbose version wait";
const FLAG_LETTERS: &str = "hHOQsvVW";
/// `--no-kill`, whose value can only be joined to it.
const OPTIONAL_VALUE_LETTER: char = 'k';

/// The variables that stand for watched options, in the order in which `sbatch` reads them.
const OPTION_VARIABLES: [(&str, &str); 5] = [
    ("SBATCH_CLUSTERS", "clusters"),
    ("SLURM_CLUSTERS", "clusters"),
    ("SBATCH_CPUS_PER_GPU", "cpus-per-gpu"),
    ("SBATCH_EXCLUSIVE", "exclusive"),
    ("SBATCH_TRES_PER_TASK", "tres-per-task"),
];

/// The variables that `sbatch` must not see, each with the reason. They may be meant for the user's other jobs, so they
/// cause a warning and no error.
pub(super) const WITHHELD_VARIABLES: [(&str, &str); 3] = [
    ("SBATCH_ARRAY_INX", OWN_ARRAY),
    ("SBATCH_ERROR", "the logs go into the results folder, unless --error follows the `--`"),
    ("SBATCH_WAIT", OWN_WAIT),
];
const OWN_ARRAY: &str = "--shards sets the array, and --throttle its `%N`";
const OWN_WAIT: &str = "to wait, put --wait before the `--`";

pub(crate) struct SbatchOptions {
    /// The options as they were typed.
    pub(super) words: Vec<String>,
    /// The watched options by their long names, in order. The value of one that has none is empty.
    settings: Vec<(&'static str, String)>,
    pub warnings: Vec<String>,
}

impl SbatchOptions {
    /// Refuses the options that would undo the submission.
    pub fn read(words: &[String], variable: impl Fn(&str) -> Option<String>) -> Result<Self, InputError> {
        let settings = OPTION_VARIABLES.iter().filter_map(|&(name, option)| Some((option, variable(name)?))).collect();
        let withheld = WITHHELD_VARIABLES.iter().filter(|(name, _)| variable(name).is_some());
        let warnings = withheld.map(|(name, reason)| format!("ignoring {name}: {reason}")).collect();
        let mut options = Self { words: words.into(), settings, warnings };
        let mut words = words.iter().peekable();
        while let Some(word) = words.next() {
            let Word { names, value, takes_next } = Word::read(word)?;
            // A site's own option may be a flag, so a word with a dash is never taken for a value.
            let next = words.next_if(|next| takes_next && !next.starts_with('-'));
            let value = next.map_or(value, String::as_str);
            for name in names {
                if let Some(fix) = refusal_reason(name) {
                    bail!("leave out the sbatch option {word}: {fix}");
                }
                options.settings.push((name, value.into()));
            }
        }
        Ok(options)
    }

    /// Whether the options say how many CPUs a task gets. `--exclusive=user`, `=mcs` and `=topo` only keep others away.
    pub(super) fn set_cpus(&self) -> bool {
        let sharing = self.settings.iter().rfind(|(name, _)| ["exclusive", "oversubscribe"].contains(name));
        let is_whole_node = sharing.is_some_and(|(name, value)| {
            *name == "exclusive" && ["", "exclusive", "allocation"].contains(&value.to_lowercase().as_str())
        });
        let is_cpu_count = |resource: &str| resource.split(['=', ':']).next().unwrap_or("").eq_ignore_ascii_case("cpu");
        is_whole_node
            || self.last("cpus-per-task").or(self.last("cpus-per-gpu")).is_some()
            || self.last("tres-per-task").is_some_and(|resources| resources.split(',').any(is_cpu_count))
    }

    /// The clusters among which `sbatch` is to choose. An empty list means the local one.
    pub(super) fn clusters(&self) -> Vec<&str> {
        self.last("clusters").unwrap_or_default().split(',').filter(|name| !name.is_empty()).collect()
    }

    pub(super) fn dependency(&self) -> Option<&str> {
        self.last("dependency")
    }

    fn last(&self, option: &str) -> Option<&str> {
        self.settings.iter().rfind(|(name, _)| *name == option).map(|(_, value)| value.as_str())
    }
}

fn refusal_reason(option: &str) -> Option<&'static str> {
    Some(match option {
        "array" => OWN_ARRAY,
        "wait" => OWN_WAIT,
        "test-only" => "to submit nothing, put --dry-run before the `--`",
        "wrap" | "external" => "`submit` writes the job's script",
        "quiet" => "it hides the job's number, which `submit` needs",
        "help" | "usage" | "version" => "it submits nothing, so give it to sbatch itself",
        _ => return None,
    })
}

/// One word of the command line.
struct Word<'a> {
    /// The watched options that the word gives.
    names: Vec<&'static str>,
    value: &'a str,
    takes_next: bool,
}

impl<'a> Word<'a> {
    fn read(word: &'a str) -> Result<Self, InputError> {
        match (word.strip_prefix("--"), word.strip_prefix('-')) {
            (Some(long), _) if !long.is_empty() => Ok(Self::long(long)),
            (None, Some(letters)) if !letters.is_empty() => Ok(Self::letters(letters)),
            _ => Err(input_error!(
                "sbatch would take `{word}` for the job's script; if it is a value, join it to its option with `=`"
            )),
        }
    }

    fn long(text: &'a str) -> Self {
        let (start, value) = text.split_once('=').map_or((text, None), |(start, value)| (start, Some(value)));
        // `sbatch` itself refuses a start that fits several names.
        let name = WATCHED.iter().map(|(name, _)| *name).find(|name| name.starts_with(start));
        let is_flag = FLAGS.split(' ').any(|flag| flag.starts_with(start));
        Self { names: Vec::from_iter(name), value: value.unwrap_or(""), takes_next: value.is_none() && !is_flag }
    }

    /// Reads joined short options. The first letter that is not a flag takes the rest of the word as its value.
    fn letters(text: &'a str) -> Self {
        let mut rest = text.trim_start_matches(|letter| FLAG_LETTERS.contains(letter)).chars();
        let (last, value) = (rest.next(), rest.as_str());
        let name_of = |letter| WATCHED.iter().find(|(_, own)| *own == Some(letter)).map(|(name, _)| *name);
        let names = text[..text.len() - value.len()].chars().filter_map(name_of).collect();
        Self { names, value, takes_next: value.is_empty() && last.is_some_and(|last| last != OPTIONAL_VALUE_LETTER) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads a command line on which words such as `SBATCH_X=1` come first, as in a shell.
    fn read(line: &str) -> Result<SbatchOptions, InputError> {
        let (variables, words): (Vec<_>, Vec<_>) =
            line.split(' ').map(String::from).partition(|word| word.starts_with('S'));
        let value = |name: &str| variables.iter().find_map(|word| word.strip_prefix(name)?.strip_prefix('='));
        SbatchOptions::read(&words, |name| value(name).map(String::from))
    }

    #[test]
    fn an_option_is_refused_however_it_is_spelt() {
        for line in ["--arr=1-2", "--array 1", "-Ha1", "-vW", "-p x -HQ", "--test", "--wr x", "--x11 --wait", "-V"] {
            assert!(read(line).err().unwrap().to_string().contains("leave out"), "{line}");
        }
        for line in ["job.sh", "--exclusive user", "-c1 : -c2", "-k off", "--", "--time=1 5"] {
            assert!(read(line).err().unwrap().to_string().contains("job's script"), "{line}");
        }
        for line in ["-JWait", "-J wait", "--wait-all-nodes 1", "--comment=--wait", "-Hpa", "--nice=-1", "--time 5"] {
            assert!(read(line).is_ok(), "{line}");
        }
    }

    #[test]
    fn only_a_count_or_a_whole_node_sets_the_cpus() {
        for (line, expected) in [
            ("-c 8", true),
            ("--cpus-per-g=2", true),
            ("--tres-per-task=cpu=8", true),
            ("--tres-per-task gres/gpu=1,CPU:8", true),
            ("--tres-per-task=license/cpus=1", false),
            ("--exclusive", true),
            ("--exclusive=user", false),
            ("--exclusive --exclusive=mcs", false),
            ("--exclude=n1", false),
            ("SBATCH_EXCLUSIVE=", true),
            ("SBATCH_EXCLUSIVE=user", false),
            ("SBATCH_EXCLUSIVE= --exclusive=topo", false),
            ("SBATCH_EXCLUSIVE= -s", false),
            ("SBATCH_TRES_PER_TASK=cpu=4", true),
            ("SBATCH_CPUS_PER_GPU=4", true),
        ] {
            assert_eq!(read(line).unwrap().set_cpus(), expected, "{line}");
        }
    }

    #[test]
    fn the_last_choice_of_clusters_counts() {
        for line in ["-Ma,b", "--cluster a,b", "SLURM_CLUSTERS=a,b", "SBATCH_CLUSTERS=c -M a,b --cluster-constraint=x"]
        {
            assert_eq!(read(line).unwrap().clusters(), ["a", "b"], "{line}");
        }
    }
}
