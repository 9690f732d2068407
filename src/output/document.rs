//! Documents of tables and sentences, written for a terminal, Markdown, LaTeX or a web page.

use std::borrow::Cow;
use std::ops::Range;

use itertools::Itertools;
use maud::{Markup, html};
use textwrap::{WordSeparator, WordSplitter, WrapAlgorithm};

use crate::text::table::{Cell, Table, one_line};

const TEXT_WIDTH: usize = 110;
/// A `tabular` cannot break across pages, so a long table is set in parts.
const LATEX_ROWS: usize = 40;

#[derive(Default)]
pub(crate) struct Document(Vec<Element>);

enum Element {
    Heading(String),
    Paragraph(String),
    /// A command line, which is never wrapped.
    Command(String),
    List(Vec<String>),
    Table(Table, Option<TableSplit>),
}

/// Where a table may be cut in two, if a page is too narrow for it.
#[derive(Clone, Copy)]
pub(super) struct TableSplit {
    /// How many leading columns name a row, and so are in both parts.
    pub keys: usize,
    /// The first column of the second part, after the keys.
    pub at: usize,
}

impl Document {
    pub(super) fn heading(&mut self, text: impl Into<String>) {
        self.0.push(Element::Heading(one_line(&text.into())));
    }

    pub(super) fn paragraph(&mut self, text: impl Into<String>) {
        self.0.push(Element::Paragraph(one_line(&text.into())));
    }

    pub(super) fn append(&mut self, later: Self) {
        self.0.extend(later.0);
    }

    pub(super) fn command(&mut self, line: String) {
        self.0.push(Element::Command(one_line(&line)));
    }

    pub(super) fn list(&mut self, items: Vec<String>) {
        if !items.is_empty() {
            self.0.push(Element::List(items.iter().map(|item| one_line(item)).collect()));
        }
    }

    pub(super) fn table(&mut self, table: Table) {
        self.splittable_table(table, None);
    }

    pub(super) fn splittable_table(&mut self, table: Table, split: Option<TableSplit>) {
        if !table.rows.is_empty() {
            self.0.push(Element::Table(table, split));
        }
    }

    /// The elements, with an empty line between any two.
    fn joined(&self, format: fn(&Element) -> String) -> String {
        self.0.iter().map(format).join("\n")
    }

    pub fn text(&self) -> String {
        self.joined(|element| match element {
            Element::Heading(text) => format!("{text}\n{}\n", "-".repeat(text.chars().count())),
            Element::Paragraph(text) => wrapped(text).join("\n") + "\n",
            Element::Command(line) => format!("    {line}\n"),
            Element::List(items) => items.iter().map(|item| format!("- {}\n", wrapped(item).join("\n  "))).join(""),
            Element::Table(table, split) => parts(table, *split).iter().map(Table::text).join("\n"),
        })
    }

    pub fn markdown(&self) -> String {
        self.joined(|element| match element {
            Element::Heading(text) => format!("### {}\n", escape_markdown(text)),
            Element::Paragraph(text) => escape_markdown(text) + "\n",
            Element::Command(line) => format!("    {line}\n"),
            Element::List(items) => items.iter().map(|item| format!("- {}\n", escape_markdown(item))).join(""),
            Element::Table(table, _) => {
                let mut lines = lines(table, escape_markdown, " | ");
                lines.insert(1, alignments(table, "---", "---:").join(" | "));
                lines.iter().map(|line| format!("| {line} |\n")).join("")
            }
        })
    }

    pub fn latex(&self) -> String {
        let body = self.joined(|element| match element {
            Element::Heading(text) => format!("\\subsection*{{{}}}\n", escape_latex(text)),
            Element::Paragraph(text) => escape_latex(text) + "\n",
            Element::Command(line) => format!("\\texttt{{{}}}\n", escape_latex(line)),
            Element::List(items) => {
                let items = items.iter().map(|item| format!("\\item {}\n", escape_latex(item))).join("");
                format!("\\begin{{itemize}}\n{items}\\end{{itemize}}\n")
            }
            Element::Table(table, split) => parts(table, *split).iter().map(latex_table).join(""),
        });
        format!("% The tables need \\usepackage{{booktabs,graphicx}}.\n{body}")
    }

    /// The document as HTML. `render` draws the content of a cell, given its column's name. The `names` are the columns that name a row.
    pub(super) fn html(&self, names: &[&str], render: &dyn Fn(&str, &str) -> Markup) -> Markup {
        html! {
            @for element in &self.0 {
                @match element {
                    Element::Heading(text) => h3 { (text) },
                    Element::Paragraph(text) => p { (text) },
                    Element::Command(line) => p { code { (line) } },
                    Element::List(items) => ul { @for item in items { li { (item) } } },
                    Element::Table(table, _) => (html_table(table, names, render)),
                }
            }
        }
    }
}

fn parts(table: &Table, split: Option<TableSplit>) -> Vec<Table> {
    let Some(TableSplit { keys, at }) = split else { return vec![table.clone()] };
    let part = |others: Range<usize>| {
        let indices = || (0..keys).chain(others.clone());
        let mut part = Table::new(indices().map(|index| &table.columns[index]));
        table.rows.iter().for_each(|row| part.push(indices().map(|index| row[index].clone())));
        part
    };
    vec![part(keys..at), part(at..table.columns.len())]
}

/// A table as LaTeX, scaled down if it is wider than the page.
fn latex_table(table: &Table) -> String {
    const BEGIN: &str = "\\begin{center}\n\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%";
    const END: &str = "\\bottomrule\n\\end{tabular}}\n\\end{center}";
    let lines = Vec::from_iter(lines(table, escape_latex, " & ").into_iter().map(|line| line + " \\\\\n"));
    let head = format!("\\begin{{tabular}}{{{}}}\n\\toprule\n{}", alignments(table, "l", "r").concat(), lines[0]);
    lines[1..].chunks(LATEX_ROWS).map(|rows| format!("{BEGIN}\n{head}\\midrule\n{}{END}\n", rows.concat())).join("")
}

fn html_table(table: &Table, names: &[&str], render: &dyn Fn(&str, &str) -> Markup) -> Markup {
    let mut columns = Vec::new();
    for (name, alignment) in table.columns.iter().zip(alignments(table, None, Some("number"))) {
        let class = if names.contains(&name.as_str()) { Some("name") } else { alignment };
        columns.push((name, class));
    }
    html! {
        .scrolls tabindex="0" {
            table {
                thead { tr { @for (name, class) in &columns { th scope="col" class=[class] { button { (name) } } } } }
                tbody {
                    @for row in &table.rows {
                        tr {
                            @for (cell, (name, class)) in row.iter().zip(&columns) {
                                td class=[class] { (cell.format(|text| render(name, text))) }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn alignments<T: Copy>(table: &Table, left: T, right: T) -> Vec<T> {
    (0..table.columns.len()).map(|index| if table.is_numeric(index) { right } else { left }).collect()
}

/// A line for the header and for each row, with the cells escaped and joined by `separator`.
fn lines(table: &Table, escape: fn(&str) -> String, separator: &str) -> Vec<String> {
    let header = table.columns.iter().map(|name| escape(name)).collect();
    let rows = table.rows.iter().map(|row| row.iter().map(|cell: &Cell| cell.format(escape)).collect());
    std::iter::once(header).chain(rows).map(|cells: Vec<String>| cells.join(separator)).collect()
}

/// Text in lines for a terminal. Lines break only at spaces, so that names and flags stay whole.
fn wrapped(text: &str) -> Vec<Cow<'_, str>> {
    let options = textwrap::Options::new(TEXT_WIDTH)
        .break_words(false)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation)
        .wrap_algorithm(WrapAlgorithm::FirstFit);
    textwrap::wrap(text, options)
}

/// Signs that pdflatex does not know as they are, or sets from fonts that a small installation lacks.
const LATEX_SYMBOLS: [(char, &str); 16] = [
    ('−', "$-$"),
    ('×', r"$\times$"),
    ('±', r"$\pm$"),
    ('·', r"$\cdot$"),
    ('°', r"$^\circ$"),
    ('²', "$^2$"),
    ('³', "$^3$"),
    ('µ', r"$\mu$"),
    ('≤', r"$\leq$"),
    ('≥', r"$\geq$"),
    ('≠', r"$\neq$"),
    ('≈', r"$\approx$"),
    ('∞', r"$\infty$"),
    ('→', r"$\rightarrow$"),
    ('…', r"\dots{}"),
    ('\u{a0}', "~"),
];
/// The LaTeX commands for the letters from α to ω, in order.
const GREEK: &str = "\\alpha \\beta \\gamma \\delta \\epsilon \\zeta \\eta \\theta \\iota \\kappa \\lambda \\mu \\nu \\xi o \
    \\pi \\rho \\varsigma \\sigma \\tau \\upsilon \\phi \\chi \\psi \\omega";
/// The letters from À to ž that LaTeX's default font encoding cannot build.
const UNSUPPORTED_LETTERS: &str = "ÐÞð÷þĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų";

fn escape_latex(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        match letter {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => escaped.extend(['\\', letter]),
            '\\' => escaped += "\\textbackslash{}",
            '~' => escaped += "\\textasciitilde{}",
            '^' => escaped += "\\textasciicircum{}",
            '<' => escaped += "\\textless{}",
            '>' => escaped += "\\textgreater{}",
            '|' => escaped += "\\textbar{}",
            // At the start of a row, LaTeX would read these signs as options of the line break before it.
            '[' | '*' if escaped.trim().is_empty() => escaped.extend(['{', letter, '}']),
            // LaTeX would join these signs with the one before, as a dash or an inverted mark.
            '-' | '`' if escaped.ends_with(['-', '!', '?']) => escaped.extend(['{', '}', letter]),
            ' '..='~' | '–' | '—' | '‘' | '’' | '“' | '”' => escaped.push(letter),
            'À'..='ž' if letter != '×' && !UNSUPPORTED_LETTERS.contains(letter) => escaped.push(letter),
            _ => escaped += &latex_command(letter),
        }
    }
    escaped
}

/// The LaTeX for a letter that pdflatex would stop at: its command if it has one, or else its code point.
fn latex_command(letter: char) -> String {
    if let Some((_, command)) = LATEX_SYMBOLS.iter().find(|(symbol, _)| *symbol == letter) {
        return command.to_string();
    }
    match ('α'..='ω').zip(GREEK.split(' ')).find(|(greek, _)| *greek == letter) {
        Some((_, command)) => format!("${command}$"),
        None => format!("{{[U+{:04X}]}}", u32::from(letter)),
    }
}

fn escape_markdown(text: &str) -> String {
    let letters: Vec<char> = text.chars().collect();
    let mut escaped = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let (before, after) = (letters[..index].last(), letters.get(index + 1));
        // Signs that are harmless where they stand are left bare, to keep the source readable.
        match letter {
            '<' if !after.is_some_and(|next| next.is_ascii_digit() || *next == ' ') => escaped += "&lt;",
            '_' if [before, after].iter().all(|side| side.is_some_and(|side| side.is_alphanumeric())) => {
                escaped.push('_')
            }
            '(' if before == Some(&']') => escaped += "\\(",
            '\\' | '`' | '*' | '_' | '|' | '&' | '~' | '$' => escaped.extend(['\\', letter]),
            _ => escaped.push(letter),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_begin_a_line_of_its_own() {
        let mut document = Document::default();
        document.list(vec!["a\n# b\u{1b}[2J".into()]);
        assert_eq!(document.markdown(), "- a # b [2J\n");
    }

    #[test]
    fn both_parts_of_a_split_table_name_their_rows() {
        let mut table = Table::new(["name", "a", "b"]);
        table.push(["x".into(), 1u64.into(), 2u64.into()]);
        let mut document = Document::default();
        document.splittable_table(table, Some(TableSplit { keys: 1, at: 2 }));
        assert_eq!(document.text(), "name  a\nx     1\n\nname  b\nx     2\n");
    }

    #[test]
    fn tables_set_numbers_to_the_right() {
        let mut table = Table::new(["name", "count"]);
        table.push(["a".into(), 1u64.into()]);
        let mut document = Document::default();
        document.table(table);
        assert_eq!(document.markdown(), "| name | count |\n| --- | ---: |\n| a | 1 |\n");
        let tabular = "{lr}\n\\toprule\nname & count \\\\\n\\midrule\na & 1 \\\\\n\\bottomrule\n\\end{tabular}";
        assert!(document.latex().contains(tabular));
    }

    #[test]
    fn names_stay_text_in_every_markup() {
        assert_eq!(escape_markdown("a|<b> *c* _d_e [f](g) <0.1"), r"a\|&lt;b> \*c\* \_d_e [f]\(g) <0.1");
        assert_eq!(escape_latex(r"[a_b] 5% \x{&} --by"), r"{[}a\_b] 5\% \textbackslash{}x\{\&\} -{}-by");
        assert_eq!(escape_latex("é−ω≤馬"), r"é$-$$\omega$$\leq${[U+99AC]}");
    }
}
