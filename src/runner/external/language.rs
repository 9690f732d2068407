//! A `source`: the files that it names, and the commands that build and run a file of each language.

use std::path::Path;
use std::sync::LazyLock;
use std::{fs, io};

use itertools::Itertools;
use regex::Regex;

use super::call::Call;
use super::sources::regex;
use crate::solver::param::Setting;
use crate::text::{InputError, bail};

/// The parameter that tells the files of a pattern apart.
pub(crate) const FILE: &str = "file";

/// Files that a build may need, which are written into its folder.
macro_rules! drivers {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("drivers/", $name)))),*] };
}
const DRIVERS: &[(&str, &str)] = drivers!(
    "driver.py",
    "driver.cjs",
    "Driver.java",
    "serve.h",
    "serve.c",
    "call.c",
    "call.hpp",
    "call.cpp",
    "judge.h"
);

/// What online judges import before a solution in Java. It is one line, so that the file's lines keep their numbers.
const JAVA_IMPORTS: &str = "import java.io.*; import java.math.*; import java.util.*; import java.util.function.*; \
    import java.util.stream.*; import knightsweep.Driver.*; ";

/// A table's `source`.
pub(crate) struct Source {
    /// The file or the pattern, as the config has it.
    pub text: String,
    /// For a pattern, each file's value of [`FILE`] and its path from the config's folder.
    pub files: Option<Vec<(String, String)>>,
    pub call: Option<Call>,
}

impl Source {
    /// The file that a setting chooses.
    pub fn path(&self, setting: &Setting) -> Option<&str> {
        let Some(files) = &self.files else { return Some(&self.text) };
        let chosen = setting.get(FILE)?.to_string();
        files.iter().find(|(name, _)| *name == chosen).map(|(_, path)| path.as_str())
    }

    /// Names the files of a pattern by their paths after its fixed folders, in the letters that a parameter may have.
    pub fn name_files(pattern: &str, paths: &[String]) -> Result<Vec<(String, String)>, InputError> {
        let fixed = Path::new(pattern).iter().take_while(|part| !part.to_string_lossy().contains(['*', '?', '[']));
        let fixed = fixed.filter(|part| *part != ".").count();
        let mut files: Vec<(String, String)> = Vec::new();
        for path in paths {
            let rest =
                Path::new(path).iter().filter(|part| *part != ".").skip(fixed).map(|part| part.display()).join("/");
            let name = rest.replace(|letter: char| !letter.is_alphanumeric() && !"-_.".contains(letter), "_");
            let name = name.replace("..", "__");
            if let Some((_, other)) = files.iter().find(|(taken, _)| *taken == name) {
                bail!("{path} and {other} would both be called `{name}`; rename one");
            }
            files.push((name, path.clone()));
        }
        Ok(files)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Python,
    JavaScript,
    Java,
    C,
    Cpp,
}

impl Language {
    pub const EXTENSIONS: &str = ".py, .java, .cpp, .c or .js";

    pub fn of(path: &str) -> Option<Self> {
        match &*Path::new(path).extension()?.to_string_lossy() {
            "py" => Some(Self::Python),
            "js" | "cjs" | "mjs" => Some(Self::JavaScript),
            "java" => Some(Self::Java),
            "c" => Some(Self::C),
            "cpp" | "cc" | "cxx" | "c++" => Some(Self::Cpp),
            _ => None,
        }
    }

    /// The programs that must be on the PATH.
    pub(super) fn tools(self) -> &'static [&'static str] {
        match self {
            Self::Python => &["python3"],
            Self::JavaScript => &["node"],
            Self::Java => &["javac", "java"],
            Self::C => &["cc"],
            Self::Cpp => &["c++"],
        }
    }
}

/// One file, and the temporary folder in which it is built. Its commands run in the config's folder.
pub(super) struct SourceFile<'a> {
    pub language: Language,
    pub path: &'a str,
    pub call: Option<&'a Call>,
    pub setting: &'a Setting,
    pub config_folder: &'a Path,
    pub build_folder: &'a Path,
}

type Command = Vec<String>;

fn command(parts: &[&[&str]]) -> Command {
    parts.concat().into_iter().map(String::from).collect()
}

impl SourceFile<'_> {
    /// The path as an operand, which no tool can take for an option.
    fn operand(&self) -> String {
        if self.path.starts_with(['-', '@']) { format!("./{}", self.path) } else { self.path.into() }
    }

    fn built(&self, name: &str) -> String {
        self.build_folder.join(name).display().to_string()
    }

    pub fn run_command(&self) -> Command {
        let (file, classes) = (self.operand(), self.built("classes"));
        let call = self.call.map_or(Vec::new(), |call| vec![call.name.as_str(), &call.class]);
        let driver = |name| self.call.map(|_| self.built(name));
        match self.language {
            Language::Python => {
                command(&[&["python3", "-B"], driver("driver.py").as_deref().as_slice(), &[&file], &call])
            }
            Language::JavaScript => command(&[&["node"], driver("driver.cjs").as_deref().as_slice(), &[&file], &call]),
            Language::Java => {
                let machine = ["java", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-cp", &classes];
                command(&[&machine, &["knightsweep.Driver", &classes], &call])
            }
            Language::C | Language::Cpp => vec![self.built("program")],
        }
    }

    /// Writes what a build needs, and returns its commands. `as_judge` adds the imports that online judges add.
    pub fn prepare_build(&self, as_judge: bool) -> io::Result<Vec<Command>> {
        DRIVERS.iter().try_for_each(|(name, text)| fs::write(self.build_folder.join(name), text))?;
        let bytes = fs::read(self.config_folder.join(self.path))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let file = self.operand();
        Ok(match self.language {
            // A driver reports the syntax errors of a function's file.
            Language::Python | Language::JavaScript if self.call.is_some() => Vec::new(),
            Language::Python => {
                let check =
                    "import sys; sys.tracebacklimit = 0; compile(open(sys.argv[1], 'rb').read(), sys.argv[1], 'exec')";
                vec![command(&[&["python3", "-c", check, &file]])]
            }
            Language::JavaScript => vec![command(&[&["node", "--check", &file]])],
            Language::Java => vec![self.prepare_java(&text, as_judge)?],
            Language::C | Language::Cpp => self.native_commands(&text, as_judge),
        })
    }

    /// A compiler's words, as if it had read the file where it lies and as it is.
    pub fn tidy(&self, printed: &str) -> String {
        let folder = self.built("");
        let copy = regex(&format!(r"{}copy/\w+\.java", regex::escape(&folder)));
        copy.replace_all(printed, regex::NoExpand(self.path)).replace(&folder, "").replace(JAVA_IMPORTS, "")
    }

    /// Copies the file under the name of its public class, as `javac` demands.
    fn prepare_java(&self, text: &str, as_judge: bool) -> io::Result<Command> {
        static PUBLIC_CLASS: LazyLock<Regex> =
            LazyLock::new(|| regex(r"\bpublic\s+(?:\w+\s+)*?(?:class|interface|enum|record)\s+(\w+)"));
        static PACKAGE: LazyLock<Regex> = LazyLock::new(|| regex(r"\bpackage\s+[\w.\s]+;"));
        let code = without_comments(text);
        let is_top_level = |offset: usize| code[..offset].matches('{').count() == code[..offset].matches('}').count();
        let mut public = PUBLIC_CLASS.captures_iter(&code).filter_map(|found| found.get(1));
        let class = public.find(|name| is_top_level(name.start())).map_or("Solution", |name| name.as_str());
        let (package, rest) = text.split_at(PACKAGE.find(&code).map_or(0, |found| found.end()));
        let copy = self.built(&format!("copy/{class}.java"));
        fs::create_dir_all(self.build_folder.join("copy"))?;
        fs::write(&copy, [package, if as_judge { JAVA_IMPORTS } else { "" }, rest].concat())?;
        let neighbours = self.config_folder.join(self.path).with_file_name("").display().to_string();
        let options = ["-encoding", "UTF-8", "-nowarn", "-proc:none", "-cp", &self.built("classes")];
        let files = ["-sourcepath", &neighbours, "-d", &self.built("classes"), &self.built("Driver.java"), &copy];
        Ok(command(&[&["javac", "-J-XX:TieredStopAtLevel=1"], &options, &files]))
    }

    fn native_commands(&self, text: &str, as_judge: bool) -> Vec<Command> {
        let (compiler, header, caller): (&[&str], _, _) = match self.language {
            Language::C => (&["cc", "-Werror=implicit-function-declaration"], "serve.h", "call.c"),
            _ => (&["c++", "-std=gnu++20", "-fno-access-control"], "call.hpp", "call.cpp"),
        };
        let (file, program, judge) = (self.operand(), self.built("program"), self.built("judge.h"));
        let implicit: &[&str] = if as_judge { &["-include", &judge] } else { &[] };
        let output = ["-O2", "-o", &program, "-lm"];
        let Some(call) = self.call else { return vec![command(&[compiler, implicit, &[&file], &output])] };
        let (header, caller, server) = (self.built(header), self.built(caller), self.built("serve.o"));
        let inputs = ["-include", &header, "-include", &file, &caller, &server];
        let mut link = command(&[compiler, implicit, &inputs, &output]);
        link.extend(self.macros(call, &without_comments(text)));
        vec![command(&[&[compiler[0], "-x", "c", "-O2", "-c", "-o", &server, &self.built("serve.c")]]), link]
    }

    /// The options that tell `call.c` or `call.cpp` what to call. They hold names and positions, but no value.
    fn macros(&self, call: &Call, code: &str) -> Command {
        static CLASS: LazyLock<Regex> =
            LazyLock::new(|| regex(r"(>\s*|\benum\s+)?\b(?:class|struct)\s+(\w+)\s*(?:final\s*)?(?::[^{;]*)?\{"));
        // A template or an enum cannot be the class.
        let plain_classes = CLASS.captures_iter(code).filter(|found| found.get(1).is_none());
        let classes =
            plain_classes.map(|found| found[2].to_owned()).filter(|name| call.class.is_empty() || *name == call.class);
        let classes = classes.sorted_by_key(|name| name != "Solution").map(|name| format!("struct {name}")).join(",");
        let array = |index: usize| if call.arguments[index].is_text(self.setting) { "ks_text" } else { "ks_number" };
        let mut arguments = Vec::from_iter((0..call.arguments.len()).map(|index| format!("{}[{index}]", array(index))));
        // A judge's C function returns the sizes of its rows through two more parameters.
        let sizes = regex(&format!(r"\b{}\s*\([^)]*int\s*\*\s*\w+\s*,\s*int\s*\*\s*\*\s*\w+\s*\)", call.name));
        if sizes.is_match(code) {
            arguments.extend(["&ks_row_count".into(), "&ks_row_lengths".into()]);
        }
        vec![
            "-Dmain=ks_unused_main".into(),
            format!("-DKS_NAME={}", call.name),
            format!("-DKS_CLASSES={classes}"),
            format!("-DKS_ARGUMENTS={}", arguments.join(",")),
            format!("-DKS_LATER_ARGUMENTS={}", arguments.iter().map(|argument| format!(",{argument}")).join("")),
        ]
    }
}

/// Code of the C family with blanks in place of its comments, literals and preprocessor lines. Offsets stay the same.
fn without_comments(text: &str) -> String {
    static IGNORED: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"(?m)//.*|^\s*#.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'"#));
    IGNORED.replace_all(text, |found: &regex::Captures| " ".repeat(found[0].len())).into()
}
