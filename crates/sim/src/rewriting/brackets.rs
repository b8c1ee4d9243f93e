//! The grammar takes the `(a) - b` of a macro for a cast. As `((a)) - b`, the other passes can read it.

use itertools::Itertools;

use super::{
    declarations::Declarations,
    parsed::{Parsed, Place, around, is_sign},
};

pub(super) fn false_casts(parsed: &Parsed) -> Vec<Place> {
    let casts = parsed.nodes().filter(|it| it.kind() == "cast_expression");
    let casts = casts.filter(|it| it.child_by_field_name("value").is_some_and(is_sign));
    let types = casts.filter_map(|it| it.child_by_field_name("type"));
    let named = types.filter_map(|it| Some((it, it.child_by_field_name("type")?)));
    let named = named.filter(|(_, name)| name.kind() != "primitive_type").collect_vec();
    if named.is_empty() {
        return Vec::new();
    }
    let declarations = Declarations::of(parsed);
    let values = named.into_iter().filter(|&(whole, name)| {
        // Nothing is cast to a function or to an array, as `(f(x))` and `(a[i])` would be.
        let is_used = whole.child_by_field_name("declarator").is_some_and(|it| {
            ["abstract_function_declarator", "abstract_array_declarator"].contains(&it.kind())
                && it.child_by_field_name("declarator").is_none_or(|it| it.kind().contains("array"))
        });
        (is_used || declarations.is_value(declarations.name(name))) && parsed.is_device_code(whole)
    });
    values.map(|(whole, _)| vec![around("(", whole)]).collect()
}
