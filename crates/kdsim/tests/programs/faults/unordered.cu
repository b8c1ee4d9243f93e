// An argument that cannot be moved cannot be given nvcc's order. So it stops the kernel.
// expect: crash
// says: evaluates operands whose order may matter
struct Pinned {
    int value;
    __device__ explicit Pinned(int& count) : value(count++) {}
    Pinned(const Pinned&) = delete;
    __device__ int join(Pinned a, Pinned b) const { return 100 * value + 10 * a.value + b.value; }
};

__global__ void join(int* out) {
    int count = 1;
    *out = Pinned(count).join(Pinned(count), Pinned(count));  // reported
}

int main() {
    int* out;
    cudaMalloc(&out, sizeof(int));
    join<<<1, 1>>>(out);
    cudaDeviceSynchronize();
}
