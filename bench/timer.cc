extern "C" {
#include "timer.h"
}

#include <benchmark/benchmark.h>

#include <string>
#include <vector>

namespace {

class Collector : public benchmark::BenchmarkReporter {
  public:
    explicit Collector(const timed_function *functions) : functions_(functions) {}

    bool ReportContext(const Context &) override { return true; }

    void ReportRuns(const std::vector<Run> &runs) override {
        for (const Run &run : runs)
            if (run.run_type == Run::RT_Iteration)
                functions_[std::stoi(run.run_name.function_name)].ns[run.repetition_index] =
                    static_cast<float>(run.GetAdjustedRealTime());
    }

  private:
    const timed_function *functions_;
};

void repeat(benchmark::State &state, const timed_function *function) {
    function->begin(function->context);
    while (state.KeepRunning())
        function->step(function->context);
    function->end(function->context);
}

} // namespace

void timer_run(const timed_function *functions, int count, double seconds) {
    /* Interleaving has a flag but no function. */
    static char program[] = "bench", flag[] = "--benchmark_enable_random_interleaving=true";
    char *words[] = {program, flag};
    int word_count = 2;
    benchmark::Initialize(&word_count, words);
    for (int i = 0; i < count; i++)
        benchmark::RegisterBenchmark(std::to_string(i).c_str(), repeat, &functions[i])
            ->Repetitions(functions[i].repetitions)
            ->MinTime(seconds)
            ->UseRealTime()
            ->Unit(benchmark::kNanosecond);
    Collector collector(functions);
    benchmark::RunSpecifiedBenchmarks(&collector, "all");
    benchmark::ClearRegisteredBenchmarks();
}
