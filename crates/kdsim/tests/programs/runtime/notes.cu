// This is no fault, and the summary mentions it.
// says: Nothing has written some of the bytes of few
int main() {
    char *few, copy[8];
    cudaMalloc(&few, 8);
    cudaMemset(few, 0, 4);
    cudaMemcpy(copy, few, 8, cudaMemcpyDeviceToHost);  // reported
}
