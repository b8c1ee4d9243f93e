// An update of a bit-field cannot be clamped. So it stops the kernel, even in an unchecked block.
// expect: crash
// expect: crash
// says: block 5000 converts a float that does not fit its integer, or shifts
struct Cell {
    unsigned bits : 28;
};

__global__ void update(int* out, int block, float more, int width) {
    Cell cell{1};
    cell.bits += blockIdx.x == block ? more : 0;    // reported
    cell.bits <<= blockIdx.x == block ? width : 0;  // reported
    out[blockIdx.x * blockDim.x + threadIdx.x] = cell.bits;
}

int main() {
    int* out;
    cudaMalloc(&out, sizeof(int));
    update<<<1, 1>>>(out, 0, 1e20f, 0);
    cudaDeviceReset();
    cudaMalloc(&out, 16384 * 512 * sizeof(int));
    update<<<16384, 512>>>(out, 5000, 0, 32);
    cudaDeviceSynchronize();
}
