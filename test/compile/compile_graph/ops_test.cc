// Each family of ops, compiled and compared with the evaluator.
#include "compile/compile_graph/compiled_model.h"

namespace graft::test {
namespace {

// "y_<op><tag> = <op>(<operands>)" for each op.
std::string Each(std::initializer_list<std::string_view> ops, std::string_view operands,
                 std::string_view tag = "") {
  std::string text;
  for (const std::string_view op : ops) Append(text, "y_", op, tag, " = ", op, operands, "\n");
  return text;
}

TEST(CompiledOps, ElementwiseOnFloats) {
  ExpectMatchesEvaluator(Cat(
      R"(
    x = Placeholder() {dtype=float, _value=float<3, 4>[-30, -2.5, -1, -0.5, 0, 0.001, 0.5, 1, 1.5, 2.5, 7, 30]}
    row = Placeholder() {dtype=float, _value=float<4>[-1.5, 0, 0.75, 3]}
    cube = Const() {value=float<>[3]}
    inverse = Const() {value=float<1>[-2]}
    y_cube = Pow(x, cube)
    y_inverse = Pow(row, inverse)
    y_clip = ClipByValue(x, cube, cube)
    y_sum = AddN(x, x, x)
    y_int = Cast(x) {DstT=int32}
    y_bool = Cast(x) {DstT=bool}
    y_bits = Bitcast(x) {type=int32}
    y_leaky = LeakyRelu(x) {alpha=0.3}
    y_near = ApproximateEqual(row, y_rounded) {tolerance=0.3}
    y_rounded = Round(row)
    want_near = Const() {value=bool<4>[false, true, true, true]}
    y_bucket = Bucketize(row) {boundaries=[0.0, 1.0]}
    want_bucket = Const() {value=int32<4>[0, 1, 1, 2]}
    y_quant = FakeQuantWithMinMaxArgs(row) {min=-1.1, max=1.9, num_bits=2}
    want_quant = Const() {value=float<4>[-1, 0, 1, 2]}
  )",
      Each({"Abs",  "Acos",       "Acosh",    "Asin",     "Asinh", "Atan",     "Atanh", "Ceil",
            "Cos",  "Elu",        "Erf",      "Erfc",     "Floor", "IsFinite", "Log",   "Log1p",
            "Neg",  "Reciprocal", "Relu",     "Relu6",    "Round", "Rsqrt",    "Selu",  "Sigmoid",
            "Sign", "Sin",        "Softplus", "Softsign", "Sqrt",  "Square",   "Tanh"},
           "(x)"),
      Each({"Cosh", "Exp", "Expm1", "Sinh", "Tan"}, "(row)"), Each({"IsInf", "IsNan"}, "(y_Log)"),
      Each({"AddV2",     "Atan2",    "BiasAdd", "DivNoNan",     "Equal",
            "FloorDiv",  "FloorMod", "Greater", "GreaterEqual", "Less",
            "LessEqual", "Maximum",  "Minimum", "Mod",          "Mul",
            "MulNoNan",  "NotEqual", "Pow",     "RealDiv",      "SquaredDifference",
            "Sub",       "Xdivy",    "Xlog1py", "Xlogy"},
           "(x, row)")));
}

TEST(CompiledOps, ElementwiseOnIntegersAndBools) {
  std::string text = R"(
    p = Placeholder() {dtype=bool, shape=<3, 4>}
    q = Placeholder() {dtype=bool, shape=<4>}
    rows = Placeholder() {dtype=bool, _value=bool<3>[true, false, true]}
    y_not = LogicalNot(p)
  )";
  text += Each({"LogicalAnd", "LogicalOr", "Equal"}, "(p, q)");
  for (const std::string_view type : {"int32", "int64", "uint8"}) {
    const std::string_view minus = type == "uint8" ? "" : "-";
    Append(text, "a", type, " = Placeholder() {dtype=", type, ", shape=<3, 4>}\n");
    Append(text, "b", type, " = Placeholder() {dtype=", type, ", _value=", type, "<4>[", minus,
           "3, ", minus, "1, 2, 5]}\n");
    text += Each({"AddV2", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Div", "FloorDiv", "FloorMod",
                  "Greater", "LeftShift", "Maximum", "Mul", "RightShift", "Sub"},
                 Cat("(a", type, ", b", type, ")"), type);
    text += Each({"Invert", "Square"}, Cat("(a", type, ")"), type);
    text += Each({"Cast"}, Cat("(a", type, ") {DstT=float}"), type);
    text += Each({"SelectV2"}, Cat("(p, a", type, ", b", type, ")"), type);
  }
  ExpectMatchesEvaluator(text + Each({"Abs", "Neg", "Sign"}, "(aint32)") + R"(
    y_rows = Select(rows, aint32, y_Neg)
    y_power = Pow(bint32, y_Abs)
  )");
}

TEST(CompiledOps, ReductionsAndRankings) {
  ExpectMatchesEvaluator(Cat(
      R"(
    x = Placeholder() {dtype=float, shape=<3, 5, 19>}
    n = Placeholder() {dtype=int32, shape=<3, 5, 4>}
    p = Placeholder() {dtype=bool, shape=<3, 5, 2>}
    nothing = Placeholder() {dtype=float, shape=<3, 2, 0>}
    ends = Const() {value=int32<2>[0, -1]}
    one = Const() {value=int32<>[1]}
    three = Const() {value=int32<>[3]}
    y_top = TopKV2(x, three)
    y_shifted = Cumsum(x, one) {exclusive=true, reverse=true}
    y_product = Cumprod(n, one) {exclusive=true}
    scores = Placeholder() {dtype=float, _value=float<2, 4>[1, 2, 2, 5, 0, 1, 3, 4]}
    targets = Placeholder() {dtype=int32, _value=int32<2>[1, 9]}
    y_nth = NthElement(scores, one)
    want_nth = Const() {value=float<2>[2, 1]}
    y_hit = InTopK(scores, targets) {k=2}
    want_hit = Const() {value=bool<2>[true, false]}
    y_lower = LowerBound(scores, scores)
    want_lower = Const() {value=int32<2, 4>[0, 1, 1, 3, 0, 1, 2, 3]}
    y_upper = UpperBound(scores, scores)
    want_upper = Const() {value=int32<2, 4>[1, 3, 3, 4, 1, 2, 3, 4]}
    y_loss = L2Loss(scores)
    want_loss = Const() {value=float<>[30]}
  )",
      Each({"Sum", "Prod", "Min", "Max", "Mean"}, "(x, one) {keep_dims=true}"),
      Each({"Sum", "Prod", "Min", "Max", "Mean"}, "(n, ends)", "_int"),
      Each({"Sum", "Prod", "Max"}, "(nothing, ends)", "_empty"), Each({"All", "Any"}, "(p, one)"),
      Each({"ArgMax", "ArgMin", "Cumsum"}, "(x, one)"), Each({"Softmax", "LogSoftmax"}, "(x)")));
}

TEST(CompiledOps, Rearrangements) {
  ExpectMatchesEvaluator(R"(
    x = Placeholder() {dtype=float, shape=<2, 4, 6, 4>}
    m = Placeholder() {dtype=int32, shape=<3, 5>}
    i = Placeholder() {dtype=int32, _value=int32<>[-2]}
    one = Const() {value=int32<>[1]}
    order = Const() {value=int32<4>[3, 0, 2, 1]}
    pair = Const() {value=int32<2>[2, 3]}
    axes = Const() {value=int32<2>[1, -2]}
    open = Const() {value=int32<2>[-1, 8]}
    margins = Const() {value=int32<2, 2>[1, 1, 2, 1]}
    y_transposed = Transpose(x, order)
    y_reshaped = Reshape(y_transposed, open)
    y_expanded = ExpandDims(m, one)
    y_squeezed = Squeeze(y_expanded)
    y_tiled = Tile(m, pair)
    y_filled = Fill(pair, i)
    y_spread = BroadcastTo(i, pair)
    y_reversed = ReverseV2(x, axes)
    y_rolled = Roll(x, pair, axes)
    y_turned = Roll(m, i, one)
    y_packed = Pack(m, y_turned) {axis=-1}
    y_joined = ConcatV2(x, y_rolled, x, one)
    y_padded = PadV2(m, margins, i)
    y_reflected = MirrorPad(m, margins) {mode='REFLECT'}
    y_symmetric = MirrorPad(m, margins) {mode='SYMMETRIC'}
    y_batched = SpaceToBatchND(x, pair, margins)
    y_unbatched = BatchToSpaceND(y_batched, pair, margins)
    y_deep = SpaceToDepth(x) {block_size=2}
    y_wide = DepthToSpace(x) {block_size=2}
    y_wide_nchw = DepthToSpace(x) {block_size=2, data_format='NCHW'}
    y_zeros = ZerosLike(m)
    y_shapes = ShapeN(m, m)
    limit = AddV2(one, i)
    start = Sub(i, one)
    y_range = Range(start, limit, one)
    y_band = MatrixBandPart(m, one, i)
    y_diagonals = MatrixDiag(m)
    y_diag = Diag(m)
    y_diag_part = DiagPart(y_diag)
    y_back = MatrixDiagPart(y_diagonals)
    want_back = Identity(m)
    small = Placeholder() {dtype=int32, _value=int32<2, 3>[1, 2, 3, 4, 5, 6]}
    y_above = MatrixSetDiagV3(small, pair, one)
    want_above = Const() {value=int32<2, 3>[1, 2, 3, 4, 5, 3]}
  )");
}

TEST(CompiledOps, Slices) {
  ExpectMatchesEvaluator(R"(
    x = Placeholder() {dtype=float, shape=<4, 6, 5>}
    patch = Placeholder() {dtype=float, shape=<2, 5>}
    i = Placeholder() {dtype=int32, _value=int32<>[2]}
    back = Placeholder() {dtype=int32, _value=int32<>[-3]}
    one = Const() {value=int32<>[1]}
    two = Const() {value=int32<>[2]}
    begin = Const() {value=int32<3>[-1, 1, 4]}
    end = Const() {value=int32<3>[0, 5, 0]}
    strides = Const() {value=int32<3>[-2, 3, -1]}
    ones = Const() {value=int32<2>[1, 1]}
    sizes = Const() {value=int32<3>[2, -1, 3]}
    parts = Const() {value=int32<3>[1, -1, 0]}
    y_strided = StridedSlice(x, begin, end, strides)
    y_masked = StridedSlice(x, begin, end, strides) {ellipsis_mask=1, new_axis_mask=2, end_mask=4}
    y_halves = Split(one, x) {num_split=2}
    y_parts = SplitV(x, parts, one) {num_split=3}
    y_items = Unpack(x) {num=4}

    corner = Pack(i, one, i)
    y_slice = Slice(x, corner, sizes)
    later = AddV2(back, two)
    from = Pack(i, back)
    to = Pack(i, later)
    y_varying = StridedSlice(x, from, to, ones) {shrink_axis_mask=1}
    y_element = StridedSlice(x, from, to, ones) {shrink_axis_mask=3}
    y_updated = TensorStridedSliceUpdate(x, from, to, ones, patch) {shrink_axis_mask=1}
    outside = Pack(i, back, i)
    counts = Const() {value=int32<3>[3, 2, 1]}
    inside = Const() {value=int32<3>[1, 0, 2]}
    y_clamped = XlaDynamicSlice(x, outside, counts)
    want_clamped = Slice(x, inside, counts)
  )");
}

TEST(CompiledOps, GathersAndScatters) {
  ExpectMatchesEvaluator(Cat(
      R"(
    x = Placeholder() {dtype=float, shape=<3, 4, 5>}
    rows = Placeholder() {dtype=float, shape=<3, 5>}
    i = Placeholder() {dtype=int32, _value=int32<3, 2>[2, 0, 1, 2, 0, 1]}
    ids = Placeholder() {dtype=int64, _value=int64<3>[3, -1, 3]}
    lengths = Placeholder() {dtype=int32, _value=int32<3>[2, 0, 1]}
    one = Const() {value=int32<>[1]}
    two = Const() {value=int32<>[2]}
    five = Const() {value=int32<>[5]}
    shape = Shape(x)
    y_rows = Gather(x, i)
    y_last = GatherV2(x, i, two)
    y_batch = GatherV2(x, i, one) {batch_dims=1}
    y_batch_last = GatherV2(x, i, two) {batch_dims=1}
    y_slices = GatherNd(x, i)
    y_scattered = ScatterNd(i, rows, shape)
    y_hot = OneHot(ids, five, one, two) {axis=0}
    y_inverse = InvertPermutation(lengths)
    y_sequences = ReverseSequence(x, lengths) {seq_dim=2}
    front = Const() {value=int32<3>[4, 0, 2]}
    rear = Const() {value=int32<3>[1, 3, 0]}
    grid = Const() {value=int32<2>[3, 3]}
    y_dense = SparseToDense(i, grid, lengths, five)
    want_dense = Const() {value=int32<3, 3>[5, 1, 5, 5, 5, 0, 2, 5, 5]}
    sorted = Const() {value=int32<3>[0, 0, 2]}
    y_means = SegmentMean(i, sorted)
    want_means = Const() {value=int32<3, 2>[1, 1, 0, 0, 0, 1]}
    unweighted = Const() {value=int32<0>[]}
    y_counts = DenseBincount(i, two, unweighted)
    want_counts = Const() {value=int32<3, 2>[1, 0, 0, 1, 1, 1]}
    negated = Neg(rows)
    y_stitched = DynamicStitch(front, rear, rows, negated)
  )",
      Each({"TensorScatterAdd", "TensorScatterMax", "TensorScatterMin", "TensorScatterSub",
            "TensorScatterUpdate"},
           "(x, i, rows)"),
      Each(
          {"UnsortedSegmentMax", "UnsortedSegmentMin", "UnsortedSegmentProd", "UnsortedSegmentSum"},
          "(rows, ids, five)")));
}

TEST(CompiledOps, Products) {
  ExpectMatchesEvaluator(R"(
    a = Placeholder() {dtype=float, shape=<5, 7>}
    b = Placeholder() {dtype=float, shape=<2, 1, 7, 3>}
    c = Placeholder() {dtype=float, shape=<4, 3, 3>}
    n = Placeholder() {dtype=int32, shape=<3, 4>}
    y_outer = MatMul(a, a) {transpose_a=true}
    y_inner = MatMul(n, n) {transpose_b=true}
    y_batch = BatchMatMulV2(b, c) {adj_y=true}
    y_shared = BatchMatMulV2(a, b)
    y_einsum = Einsum(b, c) {equation='...ij,...kj->k...i'}
    y_summed = Einsum(a, b) {equation='ab,cdbe->ec'}
    y_trace = Einsum(c) {equation='bii->b'}
    y_diagonal = Einsum(c, c) {equation='bii,bij->jbj'}
  )");
}

TEST(CompiledOps, Convolutions) {
  ExpectMatchesEvaluator(R"(
    x = Placeholder() {dtype=float, shape=<2, 7, 8, 4>}
    w = Placeholder() {dtype=float, shape=<3, 2, 4, 5>}
    grouped = Placeholder() {dtype=float, shape=<2, 3, 2, 6>}
    volume = Placeholder() {dtype=float, shape=<1, 4, 5, 4, 2>}
    cube = Placeholder() {dtype=float, shape=<2, 3, 2, 2, 3>}
    to_nchw = Const() {value=int32<4>[0, 3, 1, 2]}
    planes = Transpose(x, to_nchw)
    shape = Shape(x)
    planes_shape = Shape(planes)
    volume_shape = Shape(volume)
    y_same = Conv2D(x, w) {strides=[1, 2, 3, 1], padding='SAME'}
    y_dilated = Conv2D(x, w) {strides=[1, 1, 1, 1], dilations=[1, 2, 3, 1], padding='VALID'}
    y_explicit = Conv2D(x, grouped) {strides=[1, 1, 2, 1], padding='EXPLICIT', explicit_paddings=[0, 0, 2, 0, 1, 3, 0, 0]}
    y_depthwise = DepthwiseConv2dNative(x, w) {strides=[1, 2, 2, 1], padding='SAME'}
    y_planes = Conv2D(planes, w) {strides=[1, 1, 2, 3], padding='SAME', data_format='NCHW'}
    want_planes = Transpose(y_same, to_nchw)
    y_any = Conv(x, w) {strides=[1, 2, 3, 1], padding='SAME'}
    want_any = Identity(y_same)
    y_volume = Conv3D(volume, cube) {strides=[1, 1, 2, 1, 1], padding='SAME'}
    y_up = Conv2DBackpropInput(shape, w, y_same) {strides=[1, 2, 3, 1], padding='SAME'}
    y_up_dilated = Conv2DBackpropInput(shape, w, y_dilated) {strides=[1, 1, 1, 1], dilations=[1, 2, 3, 1], padding='VALID'}
    y_up_planes = Conv2DBackpropInput(planes_shape, w, y_planes) {strides=[1, 1, 2, 3], padding='SAME', data_format='NCHW'}
    want_up_planes = Transpose(y_up, to_nchw)
    y_up_depthwise = DepthwiseConv2dNativeBackpropInput(shape, w, y_depthwise) {strides=[1, 2, 2, 1], padding='SAME'}
    y_up_volume = Conv3DBackpropInputV2(volume_shape, cube, y_volume) {strides=[1, 1, 2, 1, 1], padding='SAME'}
  )");
}

TEST(CompiledOps, PoolingAndNormalization) {
  ExpectMatchesEvaluator(Cat(
      R"(
    x = Placeholder() {dtype=float, shape=<2, 7, 6, 3>}
    c = Placeholder() {dtype=float, _value=float<3>[0.5, 1, 2]}
    shift = Placeholder() {dtype=float, shape=<3>}
    to_nchw = Const() {value=int32<4>[0, 3, 1, 2]}
    planes = Transpose(x, to_nchw)
    y_response = LRN(x) {depth_radius=1, alpha=0.5, beta=0.75}
    y_norm = FusedBatchNormV3(x, c, shift, shift, c) {is_training=false}
    norm = FusedBatchNormV3(x, c, shift, shift, c) {is_training=false}
    want_norm = Identity(norm)
    y_norm_planes = FusedBatchNormV3(planes, c, shift, shift, c) {is_training=false, data_format='NCHW'}
    want_norm_planes = Transpose(norm, to_nchw)
    y_bias_planes = BiasAdd(planes, c) {data_format='NCHW'}

    tiny = Placeholder() {dtype=float, _value=float<1, 2, 2, 1>[1, 7, 7, 1]}
    unit = Const() {value=float<1>[1]}
    y_own = FusedBatchNorm(tiny, unit, unit, unit, unit) {epsilon=7.0}
    own = Const() {value=float<1, 2, 2, 1>[0.25, 1.75, 1.75, 0.25]}
    mean = Const() {value=float<1>[4]}
    variance = Const() {value=float<1>[12]}
    want_own = IdentityN(own, mean, variance)
    y_arg = MaxPoolWithArgmax(tiny) {ksize=[1, 2, 2, 1], strides=[1, 1, 1, 1], padding='SAME'}
    maxima = Const() {value=float<1, 2, 2, 1>[7, 7, 7, 1]}
    places = Const() {value=int64<1, 2, 2, 1>[1, 1, 2, 3]}
    want_arg = IdentityN(maxima, places)
    y_patches = ExtractImagePatches(tiny) {ksizes=[1, 1, 2, 1], strides=[1, 1, 1, 1], rates=[1, 1, 1, 1], padding='SAME'}
    want_patches = Const() {value=float<1, 2, 2, 2>[1, 7, 7, 0, 7, 1, 1, 0]}
    bump = Const() {value=float<1, 2, 1>[0, 1]}
    y_grown = Dilation2D(tiny, bump) {strides=[1, 1, 1, 1], rates=[1, 1, 1, 1], padding='SAME'}
    want_grown = Const() {value=float<1, 2, 2, 1>[8, 7, 7, 1]}
  )",
      Each({"MaxPool", "AvgPool"},
           "(x) {ksize=[1, 3, 3, 1], strides=[1, 2, 2, 1], padding='SAME'}"),
      Each(
          {"MaxPool", "AvgPool"},
          "(planes) {ksize=[1, 1, 3, 2], strides=[1, 1, 1, 2], padding='SAME', data_format='NCHW'}",
          "_planes")));
}

TEST(CompiledOps, Resizing) {
  const std::initializer_list<std::string_view> ops = {"ResizeBilinear", "ResizeNearestNeighbor"};
  ExpectMatchesEvaluator(Cat(
      R"(
    x = Placeholder() {dtype=float, shape=<2, 5, 4, 3>}
    bytes = Placeholder() {dtype=uint8, shape=<1, 5, 4, 1>}
    size = Const() {value=int32<2>[3, 12]}
    line = Placeholder() {dtype=float, _value=float<1, 1, 3, 1>[0, 6, 3]}
    two = Const() {value=int32<2>[1, 2]}
    six = Const() {value=int32<2>[1, 6]}
    y_area = ResizeArea(line, two)
    want_area = Const() {value=float<1, 1, 2, 1>[2, 4]}
    scale = Const() {value=float<2>[1, 0.6666667]}
    still = Const() {value=float<2>[0]}
    y_smooth = ScaleAndTranslate(line, two, scale, still) {kernel_type='triangle'}
    want_smooth = Const() {value=float<1, 1, 2, 1>[2.25, 4.125]}
    y_cubic = ResizeBicubic(line, six)
    want_cubic = Const() {value=float<1, 1, 6, 1>[0, 3.28125, 6, 5.0625, 3, 2.71875]}
    boxes = Placeholder() {dtype=float, _value=float<2, 4>[0, 0.25, 0, 1, 0, 1, 0, 2]}
    owners = Placeholder() {dtype=int32, _value=int32<2>[0, 0]}
    y_crops = CropAndResize(line, boxes, owners, two) {extrapolation_value=-1.0}
    want_crops = Const() {value=float<2, 1, 2, 1>[3, 3, 3, -1]}
  )",
      Each(ops, "(x, size)"), Each(ops, "(x, size) {align_corners=true}", "_corners"),
      Each(ops, "(bytes, size) {half_pixel_centers=true}", "_centres")));
}

}  // namespace
}  // namespace graft::test
