//! Compares the host's arguments with the kernel's parameters.

use base::Packed;
use itertools::Itertools;

use crate::{
    argument::{Argument, Element},
    variables::{Parameters, Type, Variable},
};

/// Says how `args` fail to match `parameters`, if they do.
pub(crate) fn mismatch(parameters: &Parameters, args: &[Argument]) -> Option<String> {
    let fields = parameters.fields.iter().map(|(field, _)| field).collect_vec();
    wrong_type(&fields, args).or_else(|| padding(parameters, &Argument::pack(args)))
}

fn padding(parameters: &Parameters, args: &Packed) -> Option<String> {
    let mut pairs = parameters.fields.iter().zip(&args.places);
    let place = match pairs.find(|((_, offset), place)| *offset != place.start) {
        Some(((field, _), _)) => format!("before `{}`", field.name),
        None if parameters.bytes != args.bytes() => "after the last".into(),
        None => return None,
    };
    Some(format!(
        "a struct among its parameters leaves a gap {place}, which the host cannot know of. Make \
         the struct begin with its widest field, and fill a multiple of that field's size."
    ))
}

fn wrong_type(parameters: &[&Variable], args: &[Argument]) -> Option<String> {
    if parameters.len() != args.len() {
        let names = parameters.iter().map(|parameter| &parameter.name).join(", ");
        let (wanted, given) = (parameters.len(), args.len());
        return Some(format!(
            "it takes {wanted} parameters ({names}), and the host passes {given}."
        ));
    }
    let (parameter, arg) =
        parameters.iter().zip(args).find(|(parameter, arg)| !fits(&parameter.kind, arg))?;
    let given = match arg {
        Argument::Pointer(pointer) => &format!("a tensor of {}", pointer.element.name),
        Argument::Null => "a null pointer",
        Argument::I32(_) => "an i32",
        Argument::I64(_) => "an i64",
        Argument::F32(_) => "an f32",
    };
    let Variable { name, kind } = parameter;
    let wanted = match (kind.is_pointer, kind.is_integer) {
        (true, _) => format!("a pointer to {}", kind.name),
        (false, true) => format!("a {}-bit integer", 8 * kind.bytes),
        (false, false) => format!("a {}", kind.name),
    };
    Some(format!("its parameter `{name}` is {wanted}, and the host passes {given}."))
}

fn fits(kind: &Type, arg: &Argument) -> bool {
    let is_integer_of = |bytes| !kind.is_pointer && kind.is_integer && kind.bytes == bytes;
    match arg {
        Argument::Pointer(pointer) => kind.is_pointer && may_point_to(kind, pointer.element),
        Argument::Null => kind.is_pointer,
        Argument::I32(_) => is_integer_of(4),
        Argument::I64(_) => is_integer_of(8),
        Argument::F32(_) => !kind.is_pointer && kind.name == "float",
    }
}

/// Bytes, vectors and the kernel's own structs may stand for anything.
fn may_point_to(kind: &Type, element: Element) -> bool {
    match kind.name.as_str() {
        "float" => element.name == "f32",
        name @ ("f16" | "bf16" | "double") => element.name == name,
        _ if kind.is_integer && kind.bytes > 1 => element.is_integer && kind.bytes == element.bytes,
        _ => true,
    }
}
