// Step 3: no token's loss needs another's logits, so take the tokens a chunk at a time.
// The kernels are step 2's, and dweight adds up over the chunks.
// Traffic: as in step 2, and each chunk reads the weight twice and adds to dweight.
#include "../day74/02_library.cu"

// ANCHOR: chunk
struct Chunk {
    i64 rows, first;
    __device__ i64 operator[](i64 row) const { return first + row; }
};
// ANCHOR_END: chunk
