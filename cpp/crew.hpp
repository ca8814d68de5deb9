// Threads that stay ready to run the parts of a job, so that a frame starts none.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace mangekyo {

class Crew {
 public:
  // Each run() calls `job` once for each part, on a thread of the part's own.
  Crew(uint32_t parts, std::function<void(uint32_t)> job) : job_(std::move(job)) {
    for (uint32_t part = 0; part < parts; ++part) threads_.emplace_back(&Crew::serve, this, part);
  }

  ~Crew() {
    {
      std::lock_guard lock(mutex_);
      closing_ = true;
    }
    started_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  // Returns when all parts have ended, and rethrows an error of any.
  void run() {
    std::unique_lock lock(mutex_);
    ++round_;
    running_ = threads_.size();
    started_.notify_all();
    finished_.wait(lock, [this] { return running_ == 0; });
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  void serve(uint32_t part) {
    std::unique_lock lock(mutex_);
    for (uint64_t served = 0;; ++served) {
      started_.wait(lock, [&] { return closing_ || round_ > served; });
      if (closing_) return;
      lock.unlock();
      std::exception_ptr error;
      try {
        job_(part);
      } catch (...) {
        error = std::current_exception();
      }
      lock.lock();
      if (error) error_ = error;
      if (--running_ == 0) finished_.notify_one();
    }
  }

  std::function<void(uint32_t)> job_;
  std::mutex mutex_;
  std::condition_variable started_, finished_;
  uint64_t round_ = 0;
  size_t running_ = 0;
  bool closing_ = false;
  std::exception_ptr error_;
  std::vector<std::thread> threads_;
};

}  // namespace mangekyo
