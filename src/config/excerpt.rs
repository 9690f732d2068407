//! Cuts a config down to one of its solvers.

use super::document::{self, Origin, Parsed, Value, is_key};
use super::strategies::{RULE, named_tables};
use super::{BLOCKS, Block, Sweep, top_section};
use crate::board::MoveOrder;
use crate::solver::{About, EXTERNAL, STRATEGY};
use crate::text::{InputError, same_name};

impl Sweep {
    /// Writes a complete config that runs only this solver and order. It has the settings, the tables that
    /// define the solver, and the blocks that list it. Values are copied as the user wrote them.
    pub fn excerpt(&self, solver: &About, order: Option<MoveOrder>) -> Result<String, InputError> {
        let excerpt = Excerpt { text: &self.snapshot.config, solver, order };
        excerpt.of(&self.blocks).map_err(|error| self.snapshot.explain(error))
    }
}

struct Excerpt<'a> {
    text: &'a str,
    solver: &'a About,
    order: Option<MoveOrder>,
}

impl Excerpt<'_> {
    fn of(&self, blocks: &[Block]) -> Parsed<String> {
        let root = document::parse(self.text)?;
        let root = Value::new(&root, Origin::Snapshot);
        let top = top_section(root)?;
        let kinds = [RULE, STRATEGY, EXTERNAL];
        let mut paragraphs = vec![self.lines(root, &[&BLOCKS[..], &kinds].concat())?];
        for kind in kinds {
            for (name, table) in named_tables(&top, kind, "")? {
                if self.needs(kind, name.get_ref()) {
                    paragraphs.push(format!("[{kind}.{}]\n{}", &self.text[name.span()], self.lines(table, &[])?));
                }
            }
        }
        let has_solver = |block: &&Block| block.solvers.iter().any(|solver| solver.about.name == self.solver.name);
        for block in blocks.iter().filter(has_solver) {
            let tables = top.all(block.problem.name()).map(Value::items).collect::<Parsed<Vec<_>>>()?;
            for table in tables.into_iter().flatten().filter(|table| table.span() == block.span) {
                let paragraph = format!("[[{}]]\n{}", block.problem, self.block_lines(table)?);
                if !paragraphs.contains(&paragraph) {
                    paragraphs.push(paragraph);
                }
            }
        }
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        Ok(paragraphs.join("\n"))
    }

    /// Whether the solver, or a member of it, is defined by the table `[kind.name]`.
    fn needs(&self, kind: &str, name: &str) -> bool {
        self.solver.names_involved().any(|solver| match kind {
            RULE => solver.rules().any(|rule| same_name(rule, name)),
            _ => solver.family == kind && same_name(solver.argument.unwrap_or_default(), name),
        })
    }

    fn block_lines(&self, block: Value) -> Parsed<String> {
        let mut replaced = vec!["solvers", "params", "orders"];
        if !self.solver.seeded {
            replaced.push("seeds");
        }
        let kept = self.lines(block, &replaced)?;
        let order = self.order.filter(|&order| order != MoveOrder::READING);
        let order = order.map_or(String::new(), |order| format!("orders = \"{order}\"\n"));
        Ok(format!("{kept}solvers = \"{}\"\n{order}", self.solver.name))
    }

    /// Writes a line of TOML for each key of a table, except the `omitted` keys.
    fn lines(&self, table: Value, omitted: &[&str]) -> Parsed<String> {
        Ok(self.pairs(table, omitted)?.into_iter().map(|pair| pair + "\n").collect())
    }

    fn pairs(&self, table: Value, omitted: &[&str]) -> Parsed<Vec<String>> {
        let mut entries = table.entries()?;
        entries.retain(|(typed, _)| !omitted.iter().any(|key| is_key(key, typed.get_ref())));
        let pairs =
            entries.into_iter().map(|(key, value)| Ok(format!("{} = {}", &self.text[key.span()], self.inline(value)?)));
        pairs.collect()
    }

    fn inline(&self, value: Value) -> Parsed<String> {
        if value.is_table() {
            return Ok(format!("{{ {} }}", self.pairs(value, &[])?.join(", ")));
        }
        // A list of tables may have been written with [[headings]].
        if let Some(items) = value.items().ok().filter(|items| items.iter().any(|item| item.is_table())) {
            let items = items.into_iter().map(|item| self.inline(item)).collect::<Parsed<Vec<_>>>()?;
            return Ok(format!("[{}]", items.join(", ")));
        }
        Ok(self.text[value.span()].into())
    }
}
