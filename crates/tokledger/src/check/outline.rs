//! Where each key and value of a TOML file stands.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// A value, with its key unless it is an element of an array.
pub struct Node {
    /// The keys that lead to it. An element has those of its array.
    pub path: Vec<String>,
    pub key_bytes: Option<Range<usize>>,
    /// For a table that is not inline, its header.
    pub value_bytes: Range<usize>,
    /// The value, if it is a string.
    pub text: Option<String>,
    pub parent: Option<usize>,
    /// Whether its content follows on lines of its own.
    pub is_section: bool,
    /// The whole lines that it stands on, up to any comment after a value.
    statement_bytes: Range<usize>,
    /// It and the nodes inside it.
    subtree: Range<usize>,
}

/// Every node of a file, each before those inside it.
pub struct Outline(pub Vec<Node>);

impl Outline {
    pub fn of(text: &str) -> Result<Self, toml::de::Error> {
        let mut outline = Self(Vec::new());
        for (key, value) in DeTable::parse(text)?.get_ref() {
            outline.add(text, None, Some((key.get_ref(), key.span())), value);
        }
        Ok(outline)
    }

    fn add(
        &mut self,
        text: &str,
        parent: Option<usize>,
        key: Option<(&str, Range<usize>)>,
        value: &Spanned<DeValue>,
    ) {
        let is_section =
            |value: &Spanned<DeValue>| value.get_ref().is_table() && !text[value.span()].starts_with('{');
        let elements = value.get_ref().as_array().map_or(&[][..], |elements| elements);
        let is_section = is_section(value) || elements.first().is_some_and(is_section);
        let (name, key_bytes) = key.unzip();
        let outer = parent.map(|index| &self.0[index]);
        let (statement_bytes, is_section) = match outer.filter(|outer| !outer.is_section) {
            Some(inline) => (inline.statement_bytes.clone(), false),
            None => (statement(text, value.span(), is_section), is_section),
        };
        let index = self.0.len();
        self.0.push(Node {
            path: outer
                .iter()
                .flat_map(|outer| &outer.path)
                .cloned()
                .chain(name.map(str::to_owned))
                .collect(),
            key_bytes,
            value_bytes: value.span(),
            text: value.get_ref().as_str().map(str::to_owned),
            parent,
            is_section,
            statement_bytes,
            subtree: index..index,
        });
        for element in elements {
            self.add(text, Some(index), None, element);
        }
        for (key, member) in value.get_ref().as_table().into_iter().flatten() {
            self.add(text, Some(index), Some((key.get_ref(), key.span())), member);
        }
        self.0[index].subtree.end = self.0.len();
    }

    /// The node whose key is `bytes`, or else the innermost whose value holds them.
    pub fn at(&self, bytes: &Range<usize>) -> Option<&Node> {
        let holds =
            |node: &&Node| node.value_bytes.start <= bytes.start && bytes.start < node.value_bytes.end;
        let by_key = self.0.iter().find(|node| node.key_bytes.as_ref() == Some(bytes));
        by_key.or_else(|| self.0.iter().rev().filter(holds).min_by_key(|node| node.value_bytes.len()))
    }

    /// The keys of the table that `node` is in, other than its own.
    pub fn keys_beside<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a str> {
        let beside =
            self.0.iter().filter(|other| other.parent == node.parent && other.subtree != node.subtree);
        beside.map(Node::name)
    }

    /// Overwrites a node with spaces, so that everything else keeps its place.
    pub fn erase(&self, node: &Node, text: &mut String) {
        let mut statements =
            Vec::from_iter(self.0[node.subtree.clone()].iter().map(|inner| inner.statement_bytes.clone()));
        statements.dedup();
        for bytes in statements {
            let blank = text[bytes.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
            text.replace_range(bytes, &blank.collect::<String>());
        }
    }
}

impl Node {
    /// Its key, or that of its array.
    pub fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }
}

/// A value starts on the line of its key.
fn statement(text: &str, value: Range<usize>, is_section: bool) -> Range<usize> {
    let rest_of_line =
        if is_section { text[value.end..].find('\n').unwrap_or(text.len() - value.end) } else { 0 };
    text[..value.start].rfind('\n').map_or(0, |at| at + 1)..value.end + rest_of_line
}
