//! Writes the `main` that makes a step's calls again, checks what they give, and times them.

use std::collections::BTreeMap;

use itertools::Itertools;
use kernel_days::{
    DType, Error, Result, Tensor, View,
    device::{
        Dim3, Launch,
        transcript::{Call, Operand, Pointer, Stored},
    },
};

use super::{bundle::Bundle, recording::Recording};
use crate::lesson::Values;

const WIDTH: usize = 100;
/// Past this, with the kernel's own arrays, a kernel must opt in to its shared memory.
const SHARED_WITHOUT_ASKING: usize = 32 << 10;
/// A parameter with one of these, and no angle bracket, is a pointer or a number.
const PLAIN: [&str; 8] = ["*", "int", "long", "unsigned", "float", "i64", "u32", "u64"];

struct Writer<'a> {
    kernels: &'a mut Bundle,
    /// By allocation.
    names: BTreeMap<usize, String>,
    scratch: usize,
    /// What is done once, and what on every call.
    set_up: Vec<String>,
    work: Vec<String>,
}

/// `kernels` keeps those that are launched. `reference` names the CPU's function.
pub(super) fn write(recorded: &Recording, kernels: &mut Bundle, reference: &str) -> Result<String> {
    let Recording { specs, inputs, outputs, calls, allocations, .. } = recorded;
    let tensors = || inputs.0.iter().chain(&outputs.0);
    let names = tensors().map(|(name, it)| (Pointer::to(it).allocation, name.to_string()));
    let mut writer =
        Writer { kernels, names: names.collect(), scratch: 0, set_up: vec![], work: vec![] };
    let mut allocations = *allocations..;
    for call in calls {
        writer.add(call, &mut allocations)?;
    }

    let mut lines: Vec<_> = tensors().map(|(name, it)| declaration(name, it)).try_collect()?;
    for (index, spec) in specs.iter().enumerate() {
        let value = match spec.values {
            Values::Normal { mean: 0.0, spread: 1.0 } => "draw_normal()".into(),
            Values::Normal { mean, spread } => format!("{mean} + {spread} * draw_normal()"),
            Values::NearPrevious { distance } => {
                format!("{}[i] + {distance} * draw_normal()", specs[index.saturating_sub(1)].name)
            }
            Values::Classes(count) => format!("rand() % {}", count.max(1)),
            Values::Repeating(_) => "rand() % 256".into(),
        };
        lines.push(format!("{}.fill([&](long long i) {{ return {value}; }});", spec.name));
    }
    lines.push(call(1, reference, tensors().map(|(name, _)| name.to_string())));
    for (name, _) in inputs.0.iter().filter(|it| specs.iter().all(|spec| spec.name != it.0)) {
        lines.push(format!("{name}.fill([&](long long i) {{ return {name}[i]; }});"));
    }
    lines.push(String::new());
    lines.extend(writer.set_up.into_iter().unique());
    lines.push("const auto run_step = [&] {".into());
    lines.extend(writer.work.iter().map(|line| format!("    {line}")));
    lines.extend(["    CUDA_CHECK(cudaGetLastError());", "};", "run_step();"].map(String::from));
    lines.extend(
        ["CUDA_CHECK(cudaDeviceSynchronize());", "", "long long wrong = 0;"].map(String::from),
    );
    lines.extend(outputs.0.iter().map(|(it, _)| format!("wrong += {it}.count_wrong(\"{it}\");")));
    lines.extend(["if (wrong) return 1;", "print_time(run_step);"].map(String::from));
    let body = lines.iter().map(|line| format!("    {line}").trim_end().to_owned()).join("\n");
    Ok(format!("int main() {{\n{body}\n}}\n"))
}

fn declaration(name: &str, tensor: &Tensor) -> Result<String> {
    let element = match tensor.dtype() {
        DType::F32 => "float",
        DType::Bf16 => "HostBf16",
        DType::I32 => "int",
        DType::I64 => "long long",
        DType::U8 => "unsigned char",
        other => return Err(Error::Input(format!("an export cannot hold {name} in {other}"))),
    };
    let axes =
        if tensor.shape().is_empty() { "1".into() } else { tensor.shape().iter().join(", ") };
    Ok(format!("DeviceTensor<{element}> {name}{{{axes}}};"))
}

/// A statement so many levels deep, in lines that fit.
fn call(depth: usize, function: &str, arguments: impl IntoIterator<Item = String>) -> String {
    let (mut text, mut column) = (format!("{function}("), 4 * depth + function.len() + 1);
    for (index, argument) in arguments.into_iter().enumerate() {
        text += if index > 0 { "," } else { "" };
        if column + argument.len() + 5 > WIDTH {
            column = 4 * depth + 4;
            text += &format!("\n{:column$}", "");
        } else if index > 0 {
            (text, column) = (text + " ", column + 2);
        }
        (text, column) = (text + &argument, column + argument.len());
    }
    text + ");"
}

fn extent(Dim3(sizes): Dim3) -> String {
    match sizes {
        [x, 1, 1] => x.to_string(),
        [x, y, 1] => format!("dim3({x}, {y})"),
        [x, y, z] => format!("dim3({x}, {y}, {z})"),
    }
}

impl Writer<'_> {
    fn add(&mut self, made: &Call, allocations: &mut impl Iterator<Item = usize>) -> Result<()> {
        let line = match *made {
            Call::Allocate { bytes, ref pattern } => {
                self.scratch += 1;
                let name = format!("scratch_{}", self.scratch);
                self.set_up.push(format!("const DevicePointer {name} = device_memory({bytes});"));
                if let Some(pattern) = pattern {
                    let uneven = |_| Error::Input("an export cannot upload a table".into());
                    let byte = pattern.iter().all_equal_value().map_err(uneven)?;
                    self.set_up
                        .push(format!("CUDA_CHECK(cudaMemset({name}, {byte:#x}, {bytes}));"));
                }
                self.names.extend(allocations.next().map(|number| (number, name)));
                return Ok(());
            }
            Call::Fill { to, words, word: 0 } => {
                format!("CUDA_CHECK(cudaMemsetAsync({}, 0, {}));", self.pointer(to)?, 4 * words)
            }
            Call::Fill { to, words, word } => {
                format!("fill_words({}, {word:#x}, {words});", self.pointer(to)?)
            }
            Call::Copy { from, to, bytes } => {
                let (to, from) = (self.pointer(to)?, self.pointer(from)?);
                format!("CUDA_CHECK(cudaMemcpyAsync({to}, {from}, {bytes}, cudaMemcpyDefault));")
            }
            Call::Launch(ref launch, ref operands) => self.launch(launch, operands)?,
            Call::Multiply { matrices, sizes, scale, adds } => {
                let mut arguments = sizes.map(|size| size.to_string()).to_vec();
                for Stored { first, dtype, stride, is_transposed, .. } in matrices {
                    let kind = by_type(dtype, ["32F", "16F", "16BF"]);
                    let first = self.pointer(first)?;
                    arguments
                        .push(format!("{{{first}, CUDA_R_{kind}, {stride}, {is_transposed}}}"));
                }
                arguments.push(self.operand(scale.map_or(Operand::Null, Operand::Pointer))?);
                call(2, "cublas_product", arguments.into_iter().chain([adds.to_string()]))
            }
        };
        self.work.push(line);
        Ok(())
    }

    fn launch(&mut self, launch: &Launch, operands: &[Operand]) -> Result<String> {
        let Launch { kernel, grid, block, cluster, shared_bytes, cooperative, .. } = launch;
        let found = self.kernels.keep_kernel(&format!("kernels/{}", kernel.file), &kernel.name)?;
        let is_plain = |tokens: &Vec<String>| {
            let has = |word: &str| tokens.iter().any(|it| it == word);
            has("*") || PLAIN.into_iter().any(has) && !has("<")
        };
        let takes_no_struct = found.parameters.iter().all(is_plain);
        // A tensor in `main` may have its kernel's name.
        let is_hidden = self.names.values().any(|name| found.defines.contains(name));
        let name = format!("{}{}", if is_hidden { "::" } else { "" }, kernel.name);
        if *shared_bytes > SHARED_WITHOUT_ASKING {
            self.set_up.push(call(
                1,
                "allow_shared_bytes",
                [name.clone(), shared_bytes.to_string()],
            ));
        }
        let mut arguments: Vec<_> = operands.iter().map(|&it| self.operand(it)).try_collect()?;
        let shape = format!("{}, {}", extent(*grid), extent(*block));
        let launcher = match (cluster, cooperative) {
            (1, false) if takes_no_struct => {
                let shared = if *shared_bytes > 0 { &format!(", {shared_bytes}") } else { "" };
                let arguments =
                    arguments.iter().map(|it| it.strip_suffix("LL").unwrap_or(it).into());
                return Ok(call(2, &format!("{name}<<<{shape}{shared}>>>"), arguments));
            }
            (1, false) => "launch_kernel(".into(),
            (1, true) => "launch_cooperative(".into(),
            (_, false) => format!("launch_clusters({cluster}, "),
            (_, true) => return Err(Error::Input("an export has no cooperative clusters".into())),
        };
        // The fields that are left out are 0.
        while arguments.ends_with(&["0.0f".into(), "0.0f".into()]) {
            arguments.pop();
        }
        let head = format!("{launcher}{shape}, {shared_bytes}, KernelCall");
        Ok(call(2, &head, [name].into_iter().chain(arguments)).replace(");", "));"))
    }

    fn name(&self, pointer: Pointer) -> Result<&String> {
        let unknown = || Error::Input("the step uses memory that an earlier call made".into());
        self.names.get(&pointer.allocation).ok_or_else(unknown)
    }

    fn pointer(&self, pointer: Pointer) -> Result<String> {
        let name = self.name(pointer)?;
        Ok(match pointer.offset {
            0 => name.clone(),
            bytes => format!("{name}.plus_bytes({bytes})"),
        })
    }

    fn operand(&self, operand: Operand) -> Result<String> {
        Ok(match operand {
            Operand::Pointer(pointer) => self.pointer(pointer)?,
            Operand::Null => "nullptr".into(),
            Operand::I32(value) => value.to_string(),
            Operand::I64(value) => format!("{value}LL"),
            Operand::F32(value) if value.is_finite() => format!("{value:?}f"),
            Operand::F32(value) => value.to_string().to_uppercase().replace("INF", "INFINITY"),
            Operand::Downloaded(at) => format!("float({}[{}])", self.name(at)?, at.offset / 4),
            Operand::Map(Stored { first, dtype, shape: [rows, columns], stride, .. }, box_rows) => {
                self.map(first, dtype, &[columns, rows], &[stride], box_rows)?
            }
            Operand::HeadsMap(first, dtype, View { mut shape, mut strides }, box_rows) => {
                shape.reverse();
                strides.reverse();
                self.map(first, dtype, &shape, &strides, box_rows)?
            }
        })
    }

    fn map(
        &self,
        first: Pointer,
        dtype: DType,
        sizes: &[usize],
        strides: &[usize],
        box_rows: usize,
    ) -> Result<String> {
        let kind = by_type(dtype, ["FLOAT32", "FLOAT16", "BFLOAT16"]);
        let [sizes, strides] = [sizes, strides].map(|numbers| numbers.iter().join(", "));
        let tensor = format!("{}, {{{sizes}}}, {{{strides}}}", self.pointer(first)?);
        Ok(format!("encode_tensor_map(CU_TENSOR_MAP_DATA_TYPE_{kind}, {tensor}, {box_rows})"))
    }
}

fn by_type(dtype: DType, [f32, f16, bf16]: [&str; 3]) -> &str {
    match dtype {
        DType::F16 => f16,
        DType::Bf16 => bf16,
        _ => f32,
    }
}
