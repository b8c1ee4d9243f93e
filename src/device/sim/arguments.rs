//! Compares the host's arguments with the kernel's parameters.

use itertools::Itertools;

use super::variables::{Parameters, Type, Variable};
use crate::{
    DType,
    device::{
        Arg,
        launch::{Packed, Value},
    },
};

/// Says how `args` fail to match `parameters`, if they do.
pub(super) fn mismatch(parameters: &Parameters, args: &[Arg]) -> Option<String> {
    let fields = parameters.fields.iter().map(|(field, _)| field).collect_vec();
    wrong_type(&fields, args).or_else(|| padding(parameters, &Packed::new(args)))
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

fn wrong_type(parameters: &[&Variable], args: &[Arg]) -> Option<String> {
    if parameters.len() != args.len() {
        let names = parameters.iter().map(|parameter| &parameter.name).join(", ");
        let (wanted, given) = (parameters.len(), args.len());
        return Some(format!(
            "it takes {wanted} parameters ({names}), and the host passes {given}."
        ));
    }
    let (parameter, arg) =
        parameters.iter().zip(args).find(|(parameter, arg)| !fits(&parameter.kind, arg))?;
    let given = match arg.0 {
        Value::Input(tensor) | Value::Output(tensor) => &format!("a tensor of {}", tensor.dtype()),
        Value::Null => "a null pointer",
        Value::I32(_) => "an i32",
        Value::I64(_) => "an i64",
        Value::F32(_) => "an f32",
    };
    let Variable { name, kind } = parameter;
    let wanted = match (kind.is_pointer, kind.is_integer) {
        (true, _) => format!("a pointer to {}", kind.name),
        (false, true) => format!("a {}-bit integer", 8 * kind.bytes),
        (false, false) => format!("a {}", kind.name),
    };
    Some(format!("its parameter `{name}` is {wanted}, and the host passes {given}."))
}

fn fits(kind: &Type, arg: &Arg) -> bool {
    match arg.0 {
        Value::Input(tensor) | Value::Output(tensor) => {
            kind.is_pointer && may_point_to(kind, tensor.dtype())
        }
        Value::Null => kind.is_pointer,
        Value::I32(_) | Value::I64(_) => {
            !kind.is_pointer && kind.is_integer && kind.bytes == arg.size()
        }
        Value::F32(_) => !kind.is_pointer && kind.name == "float",
    }
}

/// Bytes, vectors and the kernel's own structs may stand for any tensor.
fn may_point_to(kind: &Type, dtype: DType) -> bool {
    match kind.name.as_str() {
        "float" => dtype == DType::F32,
        "f16" => dtype == DType::F16,
        "bf16" => dtype == DType::Bf16,
        "double" => false,
        _ if kind.is_integer && kind.bytes > 1 => {
            !DType::FLOATS.contains(&dtype) && kind.bytes == dtype.size()
        }
        _ => true,
    }
}
