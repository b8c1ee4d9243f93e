// Step 8: keep full packs when rows do not begin on 16-byte boundaries.
// The aligned body of a row is shared out as in step 7. The loose elements before and after it are
// dealt out singly. All the tensors must lie equally far past a pack's boundary.
// Traffic: one read of each input and one write.
#include "../common/held.cuh"
#include "../common/softmax.cuh"
#include "../common/team.cuh"

template <typename Pass, typename Team, int IN_REGISTERS, bool STASH, int N>
__global__ void __launch_bounds__(Team::BLOCK, Team::BLOCKS_TO_FIT)
    softmax(Pass pass, i64 rows, int columns) {
    const i64 start = Team::number() * columns;
    const int length = Team::number() < rows ? columns : 0;
    // ANCHOR: share
    const auto share = ragged_share<N, Team::SIZE>(Team::member(), length, pass.output + start);
    // ANCHOR_END: share

    const auto held = hold<IN_REGISTERS, STASH>(pass.inputs, start, share);
    Team::assemble();

    auto mine = Pass::Summary::empty();
    held.for_each([&](int, const auto& packs) { mine = Pass::absorb(mine, packs); });
    const auto whole = Team::merge_once(mine);

    held.for_each([&](int i, const auto& packs) {
        store_pack(pass.output + start + i, Pass::finish(whole, packs));
    });
}
