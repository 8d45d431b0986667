// Resource and ref variables. Each is a cell that holds its latest value, so an assignment costs
// nothing by itself.
#include "compile/lower/rules.h"
#include "compile/lower/rules/indexing.h"
#include "graft/ir/saved_state.h"

namespace graft::compile::lowering {
namespace {

Outcome NameVariable(Site& site) {
  return Data{
      site.cells().Named(Cat(site.attr("container").string(), "/", StorageName(site.node())))};
}

// What the variable in input 0 holds.
Datum Contents(Site& site) {
  const Datum& contents = site.Cell(0);
  if (std::holds_alternative<Unset>(contents)) site.Fail(VariableHasNoValue());
  if (std::holds_alternative<List>(contents)) site.Fail(Unimplemented("on a list"));
  return contents;
}

Array Current(Site& site) { return site.ToArray(Contents(site)); }

// An op on a ref passes the ref on; the others have no output.
Outcome Store(Site& site, Datum value) {
  if (site.status().ok()) site.Cell(0) = std::move(value);
  return Data{site.datum(0)};
}

Outcome Store(Site& site, Array value) { return Store(site, ToDatum(value.value())); }

Outcome ReadVariable(Site& site) {
  const Datum contents = Contents(site);
  const std::optional<Form> form = FormOf(contents);
  site.Require(form && form->dtype == site.output_type(), "the variable is ", Describe(contents));
  return Data{contents};
}

Outcome IsInitialized(Site& site) {
  return Data{Tensor::Scalar(!std::holds_alternative<Unset>(site.Cell(0)))};
}

Outcome VariableShape(Site& site) {
  const Array x = Current(site);
  return Data{Tensor::OfIntegers(site.output_type(), {x.rank()}, x.sizes())};
}

Outcome Assign(Site& site) { return Store(site, site.datum(1)); }

template <Opcode kOpcode>
Outcome Adjust(Site& site) {
  const Array x = Current(site);
  const Array change = site.Input(1);
  site.Require(x.sizes() == change.sizes(), "the variable is ", Describe(x.value()),
               ", but the change is ", Describe(change.value()));
  return Store(site, Apply(kOpcode, x, change));
}

Outcome GatherVariable(Site& site) { return GatherAlong(site, Current(site), 0); }
Outcome GatherVariableSlices(Site& site) { return GatherSlices(site, Current(site)); }
Outcome AssignSlice(Site& site) { return Store(site, AssignStridedSlice(site, Current(site))); }

template <Meeting kMeeting>
Outcome UpdateRows(Site& site) {
  return Store(site, ScatterRows(site, Current(site), kMeeting));
}

template <Meeting kMeeting>
Outcome UpdateSlices(Site& site) {
  return Store(site, ScatterSlices(site, Current(site), kMeeting));
}

Outcome LeaveVariable(Site& /*site*/) { return {}; }

constexpr Rule kVariableRules[] = {
    {Op::kAssign, Assign},
    {Op::kAssignAdd, Adjust<Opcode::kAdd>},
    {Op::kAssignAddVariableOp, Adjust<Opcode::kAdd>},
    {Op::kAssignSub, Adjust<Opcode::kSub>},
    {Op::kAssignSubVariableOp, Adjust<Opcode::kSub>},
    {Op::kAssignVariableOp, Assign},
    {Op::kDisableCopyOnRead, LeaveVariable},
    {Op::kIsVariableInitialized, IsInitialized},
    {Op::kReadVariableOp, ReadVariable},
    {Op::kResourceGather, GatherVariable},
    {Op::kResourceGatherNd, GatherVariableSlices},
    {Op::kResourceScatterAdd, UpdateRows<Meeting::kAdd>},
    {Op::kResourceScatterMax, UpdateRows<Meeting::kMax>},
    {Op::kResourceScatterMin, UpdateRows<Meeting::kMin>},
    {Op::kResourceScatterMul, UpdateRows<Meeting::kMultiply>},
    {Op::kResourceScatterNdAdd, UpdateSlices<Meeting::kAdd>},
    {Op::kResourceScatterNdMax, UpdateSlices<Meeting::kMax>},
    {Op::kResourceScatterNdMin, UpdateSlices<Meeting::kMin>},
    {Op::kResourceScatterNdSub, UpdateSlices<Meeting::kSubtract>},
    {Op::kResourceScatterNdUpdate, UpdateSlices<Meeting::kReplace>},
    {Op::kResourceScatterSub, UpdateRows<Meeting::kSubtract>},
    {Op::kResourceScatterUpdate, UpdateRows<Meeting::kReplace>},
    {Op::kResourceStridedSliceAssign, AssignSlice, {.first = 1, .count = 2}},
    {Op::kScatterAdd, UpdateRows<Meeting::kAdd>},
    {Op::kScatterMax, UpdateRows<Meeting::kMax>},
    {Op::kScatterMin, UpdateRows<Meeting::kMin>},
    {Op::kScatterMul, UpdateRows<Meeting::kMultiply>},
    {Op::kScatterNdAdd, UpdateSlices<Meeting::kAdd>},
    {Op::kScatterNdSub, UpdateSlices<Meeting::kSubtract>},
    {Op::kScatterNdUpdate, UpdateSlices<Meeting::kReplace>},
    {Op::kScatterSub, UpdateRows<Meeting::kSubtract>},
    {Op::kScatterUpdate, UpdateRows<Meeting::kReplace>},
    {Op::kStridedSliceAssign, AssignSlice},
    {Op::kVarHandleOp, NameVariable},
    {Op::kVarIsInitializedOp, IsInitialized},
    {Op::kVariable, NameVariable},
    {Op::kVariableShape, VariableShape},
    {Op::kVariableV2, NameVariable},
};

}  // namespace

std::span<const Rule> VariableRules() { return kVariableRules; }

}  // namespace graft::compile::lowering
