// Stands in for NVIDIA's driver and for NVRTC 12.4, as far as opening a card goes. The card has no
// memory. MOCK_DRIVER, MOCK_CARD, MOCK_NVRTC and MOCK_STATUS change what it says.
#include <cstdlib>
#include <cstring>

static int setting(const char* name, int otherwise) {
    const char* text = std::getenv(name);
    return text ? std::atoi(text) : otherwise;
}

template <typename T>
static int answer(T* place, T value) {
    *place = value;
    return 0;
}

static int context;
constexpr int OUT_OF_MEMORY = 2, MAJOR = 75, MINOR = 76;
constexpr int CAPABILITIES[] = {75, 80, 86, 89, 90};

// clang-format off
extern "C" {
int cuInit(unsigned) { return setting("MOCK_STATUS", 0); }
int cuDriverGetVersion(int* version) { return answer(version, setting("MOCK_DRIVER", 12040)); }
int cuDeviceGetCount(int* count) { return answer(count, 1); }
int cuDeviceGet(int* device, int) { return answer(device, 0); }
int cuDeviceGetName(char* name, int, int) { return !std::strcpy(name, "Mock GPU"); }
int cuDeviceGetAttribute(int* value, int attribute, int) {
    const int card = setting("MOCK_CARD", 86);
    return answer(value, attribute == MAJOR ? card / 10 : attribute == MINOR ? card % 10 : 0);
}
int cuDevicePrimaryCtxRetain(int** primary, int) { return answer(primary, &context); }
int cuDevicePrimaryCtxRelease_v2(int) { return 0; }
int cuCtxGetCurrent(int** current) { return answer(current, &context); }
int cuStreamSynchronize(void*) { return 0; }
int cuMemAlloc_v2(void**, size_t) { return OUT_OF_MEMORY; }

int nvrtcVersion(int* major, int* minor) {
    return answer(major, setting("MOCK_NVRTC", 12)) + answer(minor, 4);
}
int nvrtcGetNumSupportedArchs(int* count) { return answer(count, int(sizeof CAPABILITIES / 4)); }
int nvrtcGetSupportedArchs(int* all) { return !std::memcpy(all, CAPABILITIES, sizeof CAPABILITIES); }
}
