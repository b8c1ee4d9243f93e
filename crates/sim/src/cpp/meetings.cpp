// The operations of keywords.h at which threads wait for each other. This follows the file that
// defines `request`.
namespace __kd {
int lane() {
    return thread_rank() % 32;
}

int barrier(int predicate) {
    return request(Barrier, 0, 0, predicate != 0);
}
void give_way() {
    request(GiveWay);
}
void grid_barrier() {
    request(GridBarrier);
}
u64 shuffle(u32 mask, u64 value, int source_lane) {
    return request(Shuffle, mask, source_lane, value);
}

// No lane can write here again until all have come to the next such instruction.
const Words& gather(const void* mine, int count) {
    Words& of_lanes = gathered(thread_rank() / 32);
    request(Gather, ~0u);
    for (int i = 0; i < count; ++i) of_lanes[lane()][i] = static_cast<const u32*>(mine)[i];
    request(Gather, ~0u);
    return of_lanes;
}

u64 clock() {
    static u64 cycles;
    return __atomic_add_fetch(&cycles, 1 << 16, __ATOMIC_RELAXED);
}

// These bits must match warp.rs. Arithmetic keeps a NaN's bits, but for its sign.
bool holds_unwritten(const void* number, size_t bytes) {
    if (bytes == 4) return *static_cast<const u32*>(number) << 1 == 0x7fd5a5a5u << 1;
    return bytes == 8 && *static_cast<const u64*>(number) << 1 == 0x7ffda5a57fd5a5a5ull << 1;
}

void fail_assertion() {
    request(FailedAssert);
}
void fail_order() {
    request(Unordered);
}
}  // namespace __kd

void __syncwarp(u32 mask) {
    request(SyncWarp, mask);
}
u32 __ballot_sync(u32 mask, int predicate) {
    return request(Ballot, mask, 0, predicate != 0);
}
u32 __activemask() {
    return request(ActiveMask);
}
