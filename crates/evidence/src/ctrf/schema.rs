//! The schema of a report follows from its types, so the two cannot drift apart.

use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::Report;

/// Declares a CTRF object: its keys are camel case and closed, and an optional one is absent, never null.
macro_rules! object {
    (
        $(#[$doc:meta])*
        $name:ident { $($(#[$meta:meta])* $field:ident: $type:ty,)* }
        optional { $($(#[$optional_meta:meta])* $optional:ident: $optional_type:ty,)* }
    ) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        pub struct $name {
            $($(#[$meta])* pub $field: $type,)*
            $(
                $(#[$optional_meta])*
                #[serde(default, skip_serializing_if = "Option::is_none")]
                pub $optional: Option<$optional_type>,
            )*
        }
    };
}
pub(super) use object;

/// The JSON Schema that [`read`](super::read) holds a report to.
pub fn schema() -> Value {
    let mut schema = SchemaSettings::draft2020_12().into_generator().root_schema_for::<Report>();
    let mut tighten = schemars::transform::RecursiveTransform(|part: &mut schemars::Schema| {
        if let Some(Value::Array(types)) = part.get_mut("type") {
            types.retain(|name| name != "null");
        }
        // A list of words makes a clearer message than a choice among constants.
        if let Some(Value::Array(choices)) = part.remove("oneOf") {
            part.insert("enum".to_owned(), choices.iter().map(|choice| choice["const"].clone()).collect());
        }
        // With the choice gone, a fault inside an optional object is reported where it is.
        if let Some(Value::Array(choices)) = part.get("anyOf")
            && let [Value::Object(present), absent] = choices.as_slice()
            && absent["type"] == "null"
        {
            let present = present.clone();
            part.remove("anyOf");
            part.ensure_object().extend(present);
        }
    });
    schemars::transform::Transform::transform(&mut tighten, &mut schema);
    schema.to_value()
}
