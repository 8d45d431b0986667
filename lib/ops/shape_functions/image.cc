// Resizing, cropping, colour, boxes and image files.

#include "ops/shape_functions/common.h"
#include "ops/shape_functions/families.h"

namespace graft::shape_functions {
namespace {

// Images with the height and width that an input spells.
void SetImages(ShapeContext& c, Dim count, int size_input) {
  c.SetOutput(0, Concat(count, InputSizes(c, size_input, 2), c.Input(0, 4)[3]));
}

void Resize(ShapeContext& c) { SetImages(c, c.Input(0, 4)[0], 1); }

void ProjectiveTransform(ShapeContext& c) { SetImages(c, c.Input(0, 4)[0], 2); }

void ExtractGlimpse(ShapeContext& c) {
  SetImages(c, c.Unify(c.Input(2), Dims{c.Input(0, 4)[0], 2})[0], 1);
}

// Input `index` has the boxes, and the next one the image of each. An empty list of boxes need not
// have four columns.
Dim CountBoxes(ShapeContext& c, int index) {
  const Dims boxes = c.Input(index, 2);
  const Dim count = c.Unify(boxes[0], c.Input(index + 1, 1)[0]);
  if (ProvablyAtLeast(count, 1)) c.Unify(boxes[1], 4);
  return count;
}

void CropAndResize(ShapeContext& c) { SetImages(c, CountBoxes(c, 1), 3); }

void CropAndResizeGradBoxes(ShapeContext& c) { c.SetOutput(0, {CountBoxes(c, 2), 4}); }

void CropAndResizeGradImage(ShapeContext& c) { c.SetOutput(0, InputSizes(c, 3, 4)); }

// The last output counts the boxes that were selected.
void PaddedNonMaxSuppression(ShapeContext& c) {
  c.Match("[n, 4], [n], [], [], [], [] -> _");
  const bool is_padded = c.attr("pad_to_max_output_size").boolean();
  const Dim count = Shared(c, is_padded ? c.InputAsSize(2) : Dim());
  for (int port = 0; port < c.num_outputs() - 1; ++port) c.SetOutput(port, {count});
  c.SetOutput(c.num_outputs() - 1, Dims::Scalar());
}

void CombinedNonMaxSuppression(ShapeContext& c) {
  c.Match("[b, n, ?, 4], [b, n, ?], [], [], [], [] -> _, _, _, [b]");
  const Dim batch = c.OutputShape(3)[0], classes = c.Input(1, 3)[2];
  const Dim boxes_each = c.Input(0, 4)[2];
  c.Require(!ProvablyDifferent(boxes_each, 1) || !ProvablyDifferent(boxes_each, classes),
            "there are ", boxes_each, " boxes for ", classes, " classes");
  const Dim total = c.InputAsSize(3);
  const Dim count =
      Shared(c, c.attr("pad_per_class").boolean() ? Min(total, c.InputAsSize(2) * classes) : total);
  c.SetOutput(0, {batch, count, 4});
  for (const int port : {1, 2}) c.SetOutput(port, {batch, count});
}

void Decode(ShapeContext& c) {
  c.Input(0, 0);
  // Then the rank depends on whether the file is an animation.
  if (c.attr("expand_animations").boolean()) return;
  c.SetOutput(0, {Dim(), Dim(), OptionalSizeAttr(c, "channels", 0)});
}

// The window is [y, x, height, width].
void DecodeAndCrop(ShapeContext& c) {
  c.Input(0, 0);
  c.SetOutput(0, Concat(InputSizes(c, 1, 4).From(2), OptionalSizeAttr(c, "channels", 0)));
}

constexpr ShapeRow kImageRows[] = {
    {{Op::kResizeArea, Op::kResizeBicubic, Op::kResizeBilinear, Op::kResizeNearestNeighbor,
      Op::kResizeNearestNeighborGrad, Op::kScaleAndTranslate},
     Resize},
    {{Op::kQuantizedResizeBilinear}, Quantized<Resize>},
    {{Op::kResizeBicubicGrad, Op::kResizeBilinearGrad, Op::kScaleAndTranslateGrad},
     "[n, ?, ?, c], [?, h, w, ?] -> [n, h, w, c]"},
    {{Op::kImageProjectiveTransformV2, Op::kImageProjectiveTransformV3}, ProjectiveTransform},
    {{Op::kExtractGlimpse, Op::kExtractGlimpseV2}, ExtractGlimpse},
    {{Op::kCropAndResize}, CropAndResize},
    {{Op::kCropAndResizeGradImage}, CropAndResizeGradImage},
    {{Op::kCropAndResizeGradBoxes}, CropAndResizeGradBoxes},

    {{Op::kAdjustContrast, Op::kAdjustContrastv2}, "[b..., h, w, c], [] -> [b..., h, w, c]"},
    {{Op::kAdjustHue, Op::kAdjustSaturation}, "[b..., h, w, 3] -> [b..., h, w, 3]"},
    {{Op::kHSVToRGB, Op::kRGBToHSV}, "[b..., 3] -> [b..., 3]"},

    {{Op::kDrawBoundingBoxes, Op::kDrawBoundingBoxesV2}, "[n, h, w, c], [?, ?, 4] -> [n, h, w, c]"},
    {{Op::kSampleDistortedBoundingBox, Op::kSampleDistortedBoundingBoxV2,
      Op::kStatelessSampleDistortedBoundingBox},
     "[3], [?, ?, 4], [], [2] -> [3], [3], [1, 1, 4]"},
    {{Op::kNonMaxSuppression, Op::kNonMaxSuppressionV2, Op::kNonMaxSuppressionV3},
     "[n, 4], [n], [], [], [] -> [?]"},
    {{Op::kNonMaxSuppressionWithOverlaps}, "[n, n], [n], [], [], [] -> [?]"},
    {{Op::kNonMaxSuppressionV4, Op::kNonMaxSuppressionV5}, PaddedNonMaxSuppression},
    {{Op::kCombinedNonMaxSuppression}, CombinedNonMaxSuppression},
    {{Op::kGenerateBoundingBoxProposals},
     "[b, ?, ?, ?] -> [b, $post_nms_topn, 4], [b, $post_nms_topn]"},

    {{Op::kDecodeBmp, Op::kDecodeImage, Op::kDecodeJpeg, Op::kDecodePng}, Decode},
    {{Op::kDecodeAndCropJpeg}, DecodeAndCrop},
    {{Op::kDecodeGif}, "[] -> [?, ?, ?, 3]"},
    {{Op::kExtractJpegShape}, "[] -> [3]"},
    {{Op::kEncodeJpeg, Op::kEncodeJpegVariableQuality}, "[?, ?, ?] -> []"},
    {{Op::kEncodePng}, "[b..., ?, ?, ?] -> b"},
};

}  // namespace

ShapeFamily ImageShapes() { return kImageRows; }

}  // namespace graft::shape_functions
