//! JSON read strictly, checked against a schema, and traced back to its text.

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

use jsonschema::Validator;
use jsonschema::error::ValidationErrorKind;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::diagnostics::quoted;

/// A value can take ten times the memory of its text, so a limit on bytes is not enough.
const MAX_VALUES: usize = 3_000_000;

/// Why a text is not JSON.
pub(crate) struct SyntaxError {
    pub message: String,
    pub offset_bytes: usize,
}

/// Reads one value. Unlike serde_json, it refuses a repeated key, and reads `1.0` as the integer that JSON
/// Schema takes it for.
pub(crate) fn parse(text: &str) -> Result<Value, SyntaxError> {
    let (mut json, values) = (serde_json::Deserializer::from_str(text), Cell::new(0));
    Strict { values: &values }.deserialize(&mut json).and_then(|value| json.end().map(|()| value)).map_err(
        |error| {
            let verdict = if values.get() > MAX_VALUES { "too large" } else { "not valid JSON" };
            let lines_before = text.split_inclusive('\n').take(error.line().saturating_sub(1));
            let place = format!(" at line {} column {}", error.line(), error.column());
            SyntaxError {
                message: format!("{verdict}: {}", error.to_string().trim_end_matches(&place)),
                offset_bytes: lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1),
            }
        },
    )
}

#[derive(Clone, Copy)]
struct Strict<'a> {
    values: &'a Cell<usize>,
}

impl<'de> DeserializeSeed<'de> for Strict<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.values.update(|values| values + 1);
        if self.values.get() > MAX_VALUES {
            return Err(de::Error::custom(format!("there are more than {MAX_VALUES} values")));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Strict<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        let is_exact_integer = value.fract() == 0.0 && value.abs() < 2f64.powi(53);
        Ok(if is_exact_integer { (value as i64).into() } else { value.into() })
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(self)? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some(key) = access.next_key::<String>()? {
            if object.contains_key(&key) {
                return Err(de::Error::custom(format!("the key {} is repeated", quoted(&key))));
            }
            object.insert(key, access.next_value_seed(self)?);
        }
        Ok(object.into())
    }
}

/// Compiles one of this crate's own schemas.
pub(crate) fn validator(schema: &Value) -> Validator {
    jsonschema::options().should_validate_formats(true).build(schema).expect("the built-in schema is valid")
}

/// A place where a value departs from its schema.
pub(crate) struct Violation {
    /// A JSON Pointer to the part at fault.
    pub pointer: String,
    /// It never shows a value: the file may be something else altogether, such as an agent's log.
    pub message: String,
}

/// The validator holds all its errors at once, so a larger value is examined only up to the first.
const MAX_FULLY_EXAMINED_VALUES: usize = 200_000;

fn count_values(value: &Value) -> usize {
    let members = value.as_object().into_iter().flat_map(Map::values);
    1 + members.chain(value.as_array().into_iter().flatten()).map(count_values).sum::<usize>()
}

/// The ways in which `value`, which people know as `whole`, departs from the schema.
pub(crate) fn violations(schema: &Validator, value: &Value, whole: &str) -> Vec<Violation> {
    let mut found = Vec::new();
    let errors = match count_values(value) {
        ..=MAX_FULLY_EXAMINED_VALUES => Vec::from_iter(schema.iter_errors(value)),
        _ => Vec::from_iter(schema.validate(value).err()),
    };
    for error in errors {
        let pointer = error.instance_path().as_str();
        let subject = pointer.strip_prefix('/').map_or(whole.to_owned(), quoted);
        match error.kind() {
            ValidationErrorKind::AdditionalProperties { unexpected } => {
                found.extend(unexpected.iter().map(|key| Violation {
                    pointer: error.instance_path().join(key).as_str().to_owned(),
                    message: format!("{subject} has the unknown key {}", quoted(key)),
                }));
            }
            kind => {
                let message = match kind {
                    ValidationErrorKind::Constant { expected_value } => {
                        format!("{subject} must be {expected_value}")
                    }
                    ValidationErrorKind::Enum { options } => format!("{subject} must be one of {options}"),
                    ValidationErrorKind::AnyOf { .. } => format!("{subject} has none of the allowed forms"),
                    _ => error.masked_with(subject).to_string(),
                };
                found.push(Violation { pointer: pointer.to_owned(), message });
            }
        }
    }
    found
}

/// Escapes one step of a JSON Pointer or of a test id.
pub(crate) fn escape_step(step: &str) -> String {
    step.replace('~', "~0").replace('/', "~1")
}

/// Finds where the values of a valid JSON text stand. Each object or array is read at most once.
pub(crate) struct Locator<'a> {
    text: &'a str,
    children: HashMap<*const u8, HashMap<String, &'a str>>,
}

impl<'a> Locator<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, children: HashMap::new() }
    }

    /// The bytes of the value at `pointer`, or of its nearest ancestor that exists.
    pub fn find(&mut self, pointer: &str) -> Range<usize> {
        let mut value = self.text.trim();
        for step in pointer.split('/').skip(1) {
            match self.children.entry(value.as_ptr()).or_insert_with(|| children(value)).get(step) {
                Some(child) => value = child,
                None => break,
            }
        }
        let start = value.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + value.len()
    }
}

fn children(value: &str) -> HashMap<String, &str> {
    if value.starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(value).unwrap_or_default();
        items.into_iter().enumerate().map(|(index, item)| (index.to_string(), item.get())).collect()
    } else {
        let members: HashMap<String, &RawValue> = serde_json::from_str(value).unwrap_or_default();
        members.into_iter().map(|(key, member)| (escape_step(&key), member.get())).collect()
    }
}
