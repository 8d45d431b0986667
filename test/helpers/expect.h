// What most tests need: matchers for statuses, and modules from text.
#pragma once

#include <string>
#include <string_view>

#include "gmock/gmock.h"
#include "graft/ir/module.h"
#include "graft/ir/text_form.h"
#include "graft/support/status.h"
#include "gtest/gtest.h"

namespace graft::test {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

testing::AssertionResult Succeeded(const absl::Status& status);
testing::AssertionResult FailedWith(const absl::Status& status,
                                    std::initializer_list<std::string_view> message_parts);

// The module that `text` describes. A mistake in it ends the test program.
Module Parse(std::string_view text, OpRegistry custom_ops = {});

// Whether `module` verifies and prints as `expected` does, in any order of independent nodes.
testing::AssertionResult Matches(const Module& module, std::string_view expected);

}  // namespace graft::test

// Each takes a Status or a StatusOr.
#define EXPECT_OK(...) EXPECT_TRUE(::graft::test::Succeeded(::graft::test::StatusOf(__VA_ARGS__)))
#define ASSERT_OK(...) ASSERT_TRUE(::graft::test::Succeeded(::graft::test::StatusOf(__VA_ARGS__)))
// EXPECT_ERROR(Verify(graph), "node 'x'", "cycle"): fails with a message that has every part.
#define EXPECT_ERROR(result, ...) \
  EXPECT_TRUE(::graft::test::FailedWith(::graft::test::StatusOf(result), {__VA_ARGS__}))

#define ASSERT_OK_AND_ASSIGN(target, ...) \
  GRAFT_TEST_ASSIGN(GRAFT_INTERNAL_PASTE(result_, __LINE__), target, __VA_ARGS__)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define GRAFT_TEST_ASSIGN(result, target, ...) \
  auto result = (__VA_ARGS__);                 \
  ASSERT_OK(result);                           \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
