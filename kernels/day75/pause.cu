// Not attention: the pause that each timed run of a peer gets, in which the GPU cools.
__global__ void pause_for(long long cycles) {
    const long long start = clock64();
    while (clock64() - start < cycles) {
    }
}
