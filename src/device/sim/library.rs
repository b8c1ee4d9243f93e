//! What stands in for cuBLAS: a product on the processor. Its accesses are not checked, and it is
//! counted as one launch that moves the fewest bytes it could.

use ndarray::Array2;

use super::Simulator;
use crate::{
    HostTensor, Matrix, Result, Tensor,
    device::{Memory, Product},
};

pub(in crate::device) fn multiply(simulator: &Simulator, product: &Product) -> Result<()> {
    let Product { a, b, c, scale, adds } = product;
    let bytes = |it: &Matrix| (it.rows() * it.columns() * it.dtype().size()) as u64;
    let counts = &mut simulator.state().counts;
    counts.launches += 1;
    counts.reads.bytes += bytes(a) + bytes(b) + u64::from(*adds) * bytes(c);
    counts.writes.bytes += bytes(c);

    let mut sums = widen(a)?.dot(&widen(b)?.t());
    if let Some(scale) = scale {
        sums *= values(scale)?[0];
    }
    if *adds {
        sums += &widen(c)?;
    }
    let Memory::Sim { buffer, offset } = &c.span.memory else { return Ok(()) };
    for (index, row) in sums.rows().into_iter().enumerate() {
        let row = HostTensor::new(c.dtype(), &[row.len()], &row.to_vec())?;
        buffer.write(offset + index * c.stride * c.dtype().size(), row.bytes());
    }
    Ok(())
}

fn widen(matrix: &Matrix) -> Result<Array2<f32>> {
    let values = values(&matrix.span)?;
    let at = |(row, column)| values[row * matrix.stride + column];
    let stored = Array2::from_shape_fn(matrix.stored, at);
    Ok(if matrix.is_transposed() { stored.reversed_axes() } else { stored })
}

fn values(tensor: &Tensor) -> Result<Vec<f32>> {
    let Memory::Sim { buffer, offset } = &tensor.memory else { return Ok(Vec::new()) };
    let bytes = buffer.read(*offset..offset + tensor.bytes());
    let host = HostTensor::from_bytes(tensor.dtype(), tensor.shape(), bytes)?;
    Ok(host.values().map(|value| value as f32).collect())
}
