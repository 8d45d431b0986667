// One line on a terminal that says what a long compilation is doing.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace graft::tool {

// Shows nothing for the first second, nor ever if standard error is not a terminal. The line is
// wiped on destruction.
class Progress {
 public:
  Progress();
  ~Progress();

  void Start(std::string_view stage);

 private:
  void ShowUntilDone();

  std::mutex mutex_;
  std::condition_variable done_changed_;
  std::string stage_;
  bool is_done_ = false;
  std::thread display_;
};

}  // namespace graft::tool
