// What the mock knows of streams. Nothing runs, but it ends the program if two uses of an
// allocation could race, if anything is used after its release, or if a call would spoil a capture.
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

struct Stream;

// For each stream, how many of its operations are known to come before.
struct Clock : std::map<Stream*, int> {
    void follow(const Clock& other) {
        for (auto [stream, time] : other) (*this)[stream] = std::max((*this)[stream], time);
    }
    bool follows(const Clock& other) {
        for (auto [stream, time] : other)
            if ((*this)[stream] < time) return false;
        return true;
    }
};

struct Graph {
    std::vector<std::function<void(Stream*)>> operations;
    std::vector<std::function<void()>> destructors;
};

struct Stream {
    Clock clock;
    Graph* capture = nullptr;
};

// An allocation, a module or a cuBLAS workspace.
struct Object {
    size_t bytes = 1;
    bool released = false;
    Clock writes, uses;
};

static std::recursive_mutex mutex;
#define LOCKED std::lock_guard lock(mutex)
static std::map<char*, Object> objects;
static Clock host;
static int captures;
static thread_local int capture_mode;
constexpr int RELAXED = 2;

static void require(bool holds, const char* otherwise) {
    if (holds) return;
    std::fprintf(stderr, "mock: %s\n", otherwise);
    std::_Exit(70);
}

static void require_no_capture() {
    require(captures == 0 || capture_mode == RELAXED, "this call spoils a capture");
}

static Stream* resolve(void* handle) {
    static Stream legacy;
    static thread_local Stream* per_thread = new Stream;
    return size_t(handle) < 2 ? &legacy : size_t(handle) == 2 ? per_thread : (Stream*)handle;
}

static char* make(size_t bytes) {
    char* address = (char*)std::aligned_alloc(256, (bytes + 255) / 256 * 256);
    objects[address].bytes = bytes;
    return address;
}

static Object& object_at(void* address) {
    Object& object = std::prev(objects.upper_bound((char*)address))->second;
    require(!object.released, "use after release");
    return object;
}

static void use(Stream* stream, void* address, bool writes) {
    if (stream->capture) {
        return stream->capture->operations.push_back([=](Stream* on) { use(on, address, writes); });
    }
    Object& object = object_at(address);
    stream->clock.follow(host);
    require(stream->clock.follows(writes ? object.uses : object.writes), "two streams race");
    object.uses[stream] = ++stream->clock[stream];
    if (writes) object.writes[stream] = stream->clock[stream];
}

static int release_now(void* address) {
    require_no_capture();
    require(host.follows(object_at(address).uses), "released while in use");
    object_at(address).released = true;
    return 0;
}
