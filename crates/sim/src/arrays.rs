//! The memory that one launch may touch: its tensors, its shared arrays, and its own library.

use std::ops::Range;

use base::Launch;

use crate::{
    argument::Argument, buffer::Written, program::Program, shadow::Shadow, variables::Variable,
};

pub(crate) enum Space<'a> {
    /// Inputs need no shadow: nothing may write them, so nothing can race.
    Global { shadow: Option<Shadow>, written: Option<Written<'a>> },
    /// Each block has its own contents and shadow.
    Shared,
}

pub(crate) struct Array<'a> {
    pub(crate) name: String,
    pub(crate) start: usize,
    pub(crate) bytes: usize,
    /// 0 where the declaration does not say.
    pub(crate) element_bytes: usize,
    pub(crate) space: Space<'a>,
}

impl<'a> Array<'a> {
    fn new(variable: &Variable, start: usize, bytes: usize, space: Space<'a>) -> Self {
        Self {
            name: variable.name.clone(),
            start,
            bytes,
            element_bytes: variable.kind.bytes,
            space,
        }
    }

    pub(crate) fn is_shared(&self) -> bool {
        matches!(self.space, Space::Shared)
    }

    /// The size of what an index counts, for an access of `width` bytes.
    pub(crate) fn unit(&self, width: usize) -> usize {
        if self.element_bytes == 0 { width } else { self.element_bytes }
    }

    /// As in `x[12]`.
    pub(crate) fn element(&self, offset: isize, width: usize) -> String {
        if self.name.is_empty() {
            return "a __device__ variable".into();
        }
        format!("{}[{}]", self.name, offset.div_euclid(self.unit(width) as isize))
    }
}

/// The shared arrays come first, so that an index into these is also one into a block's own.
pub(crate) fn of_launch<'a>(
    program: &Program,
    launch: &Launch,
    args: &'a [Argument],
) -> Vec<Array<'a>> {
    let info = &program.info;
    let shared = |variable, bytes: &Range<usize>| {
        Array::new(variable, program.thread_local(bytes), bytes.len(), Space::Shared)
    };
    let mut arrays: Vec<_> =
        info.static_arrays.iter().map(|array| shared(&array.variable, &array.bytes)).collect();
    let dynamic_bytes = info.dynamic_offset..info.dynamic_offset + launch.shared_bytes;
    arrays.extend(info.dynamic_array.iter().map(|variable| shared(variable, &dynamic_bytes)));

    for ((parameter, _), arg) in info.parameters.fields.iter().zip(args) {
        let Some(pointer) = arg.pointer() else { continue };
        let shadow = pointer.is_writable.then(|| Shadow::new(pointer.bytes.len()));
        let space =
            Space::Global { shadow, written: pointer.buffer.written(pointer.bytes.clone()) };
        arrays.push(Array::new(parameter, pointer.address(), pointer.bytes.len(), space));
    }
    arrays
}

/// The library's constants and `__device__` variables, as one array without a name.
pub(crate) fn of_library(program: &Program) -> Array<'static> {
    let bytes = program.info.image.end as usize;
    let space = Space::Global { shadow: Some(Shadow::new(bytes)), written: None };
    Array { name: String::new(), start: program.load_bias as usize, bytes, element_bytes: 0, space }
}
