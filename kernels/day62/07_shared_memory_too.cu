// Step 7: hold the row in shared memory as well as in registers, and hold it as it was stored.
// Member m of a team owns packs m, m + TEAM, ..., as before, but many more of them. The team
// may be of any size, so this one kernel does the work of steps 4, 5 and 6.
// Traffic: one read of each input and one write.
#include "../common/held.cuh"
#include "../common/softmax.cuh"
#include "../common/team.cuh"

// ANCHOR: kernel
template <typename Pass, typename Team, int IN_REGISTERS, bool STASH, int N>
__global__ void __launch_bounds__(Team::BLOCK, Team::BLOCKS_TO_FIT)
    softmax(Pass pass, i64 rows, int columns) {
    const i64 start = Team::number() * columns;
    const int length = Team::number() < rows ? columns : 0;
    const auto share = even_share<N, Team::SIZE>(Team::member(), length);

    const auto held = hold<IN_REGISTERS, STASH>(pass.inputs, start, share);
    Team::assemble();

    auto mine = Pass::Summary::empty();
    held.for_each([&](int, const auto& packs) { mine = Pass::absorb(mine, packs); });
    const auto whole = Team::merge_once(mine);

    held.for_each([&](int i, const auto& packs) {
        store_pack(pass.output + start + i, Pass::finish(whole, packs));
    });
}
// ANCHOR_END: kernel
