// nvcc takes the object last with one of these overloads, and first with the other.
// expect: crash
// says: evaluates operands whose order may matter
struct Box {
    int inside;
    __device__ int with(int x, int y) const { return inside + x + y; }
    __device__ int with(int x, const float& y) const { return inside + x - y; }
};

__global__ void call(int* out) {
    int i = 1;
    *out = Box{i}.with(i++, 0);  // reported
}

int main() {
    int* out;
    cudaMalloc(&out, sizeof(int));
    call<<<1, 1>>>(out);
    cudaDeviceSynchronize();
}
