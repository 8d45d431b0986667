#include "tool/compile/progress.h"

#include <unistd.h>

#include <chrono>
#include <iostream>

namespace graft::tool {

Progress::Progress() {
  if (isatty(STDERR_FILENO) != 0) display_ = std::thread(&Progress::ShowUntilDone, this);
}

Progress::~Progress() {
  if (!display_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    is_done_ = true;
  }
  done_changed_.notify_one();
  display_.join();
}

void Progress::Start(std::string_view stage) {
  const std::scoped_lock lock(mutex_);
  stage_ = stage;
}

void Progress::ShowUntilDone() {
  constexpr std::string_view kWipeLine = "\r\x1b[K";
  std::unique_lock lock(mutex_);
  int seconds = 0;
  while (!done_changed_.wait_for(lock, std::chrono::seconds(1), [this] { return is_done_; })) {
    std::cerr << kWipeLine << "graft: " << stage_ << " (" << ++seconds << " s)" << std::flush;
  }
  if (seconds > 0) std::cerr << kWipeLine << std::flush;
}

}  // namespace graft::tool
