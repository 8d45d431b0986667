// Fourier transforms and audio. kAxes is how many axes are transformed.

#include <bit>

#include "ops/shape_functions/common.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

template <int kAxes>
void Fft(ShapeContext& c) {
  c.SetOutput(0, c.InputAtLeast(0, kAxes));
}

template <int kAxes>
void InverseRealFft(ShapeContext& c) {
  c.SetOutput(0, Concat(c.InputAtLeast(0, kAxes).UpTo(-kAxes), InputSizes(c, 1, kAxes)));
}

// Half of the last axis is redundant. An empty signal has no frequencies at all.
template <int kAxes>
void RealFft(ShapeContext& c) {
  const Dims lengths = InputSizes(c, 1, kAxes);
  const Dim frequencies = FloorDiv(lengths[-1], 2) + Min(lengths[-1], 1);
  c.SetOutput(0, Concat(c.InputAtLeast(0, kAxes).UpTo(-kAxes), lengths.With(-1, frequencies)));
}

// Each window is padded to a power of two.
void AudioSpectrogram(ShapeContext& c) {
  const Dims audio = c.Input(0, 2);
  const int64_t window = c.attr("window_size").integer(), stride = c.attr("stride").integer();
  if (!c.Require(window > 1 && stride > 0, "cannot slide a window of ", window, " by ", stride)) {
    return;
  }
  const Dim frames = FloorDiv(Max(audio[0] - window + stride, 0), stride);
  const auto half = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(window)) / 2);
  c.SetOutput(0, {audio[1], frames, half + 1});
}

void DecodeWav(ShapeContext& c) {
  c.Input(0, 0);
  c.SetOutput(
      0, {OptionalSizeAttr(c, "desired_samples", -1), OptionalSizeAttr(c, "desired_channels", -1)});
  c.SetOutput(1, Dims::Scalar());
}

constexpr ShapeRow kSignalRows[] = {
    {{Op::kFFT, Op::kIFFT}, Fft<1>},
    {{Op::kFFT2D, Op::kIFFT2D}, Fft<2>},
    {{Op::kFFT3D, Op::kIFFT3D}, Fft<3>},
    {{Op::kRFFT}, RealFft<1>},
    {{Op::kRFFT2D}, RealFft<2>},
    {{Op::kRFFT3D}, RealFft<3>},
    {{Op::kIRFFT}, InverseRealFft<1>},
    {{Op::kIRFFT2D}, InverseRealFft<2>},
    {{Op::kIRFFT3D}, InverseRealFft<3>},

    {{Op::kAudioSpectrogram}, AudioSpectrogram},
    {{Op::kMfcc}, "[c, t, ?], [] -> [c, t, $dct_coefficient_count]"},
    {{Op::kDecodeWav}, DecodeWav},
    {{Op::kEncodeWav}, "[?, ?], [] -> []"},
};

}  // namespace

ShapeFamily SignalShapes() { return kSignalRows; }

}  // namespace graft::shape_functions
