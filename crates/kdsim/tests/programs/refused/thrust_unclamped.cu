// The conversion is in Thrust's own code, where nothing clamps it.
// refused: thrust_unclamped.cu:9: in Thrust, this form of a float that does not fit its integer
#include <thrust/device_vector.h>
#include <thrust/transform.h>

int main() {
    thrust::device_vector<float> from(1, 1e20f);
    thrust::device_vector<int> to(1);
    thrust::transform(from.begin(), from.end(), to.begin(), thrust::negate<float>());
}
