#include "aggregate/finish.hpp"

#include <cmath>

#include "aggregate/extract.hpp"
#include "exec/clear.hpp"
#include "exec/mailbox.hpp"
#include "select/encoded.hpp"

namespace steppe::aggregate {
namespace {

bool is_nullable(Output const& output) {
  if (output.form == Form::found) return false;
  return output.witness != no_update || output.overflow == Overflow::null ||
         output.form >= Form::mean;
}

bool may_raise(Output const& output) { return output.overflow == Overflow::raise; }

/// Lays out the buffers of the outputs, and the jobs that fill them.
class Finisher {
 public:
  Finisher(exec::Call& call, Folded const& folded, std::span<Output const> outputs)
      : call_(call), folded_(folded), readers_(folded.updates.size()) {
    for (Output const& output : outputs) {
      ++readers_[output.update];
      for (int const other : {output.witness, output.nonfinite}) {
        if (other != no_update && other != output.update) ++readers_[other];
      }
    }
    // Reserved, since `wanted_` points into it.
    results_.reserve(outputs.size());
    for (Output const& output : outputs) lay_out(output);
    std::vector<Buffer> buffers = call.allocate_all(sizes_);
    for (std::size_t i = 0; i < buffers.size(); ++i) *wanted_[i] = std::move(buffers[i]);
  }

  /// Output i posts to `alarms[i]` if it must raise.
  std::vector<ColumnData> run(std::span<Output const> outputs, int64_t* alarms) && {
    std::vector<Extraction> jobs;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      ColumnData const& result = results_[i];
      Extraction job = job_for(outputs[i], result.type);
      if (may_raise(outputs[i])) job.alarm = alarms + i;
      if (!is_ready(outputs[i])) job.values = exec::writable(result.values);
      job.offsets = exec::writable<int64_t>(result.offsets);
      job.validity = exec::writable<uint32_t>(result.validity);
      if (job.values != nullptr || job.validity != nullptr) jobs.push_back(job);
      if (result.offsets && folded_.group_count == 0) exec::clear(call_, result.offsets);
    }
    std::vector<uint64_t const*> words(folded_.words.size());
    std::ranges::transform(folded_.words, words.begin(), &Buffer::data<uint64_t>);
    extract(call_, jobs, words, folded_.group_count);
    return std::move(results_);
  }

 private:
  /// Whether its values are the first word of its update.
  static bool is_ready(Output const& output) {
    return output.form == Form::word || (output.form == Form::integer && !output.overflow);
  }

  [[nodiscard]] Buffer const& first_word(int update) const {
    return folded_.words[folded_.first_words[update]];
  }

  void want(Buffer& buffer, int64_t bytes) {
    wanted_.push_back(&buffer);
    sizes_.push_back(bytes);
  }

  void lay_out(Output const& output) {
    int64_t const count = folded_.group_count;
    ColumnData& result = results_.emplace_back(output.picks_from ? TypeId::int64 : output.type,
                                               call_.device(), count);
    int const width = result.type.byte_width();
    if (is_ready(output) || (width == 8 && readers_[output.update] == 1)) {
      result.values = first_word(output.update);
    } else if (output.form == Form::digits) {
      want(result.offsets, (count + 1) * 8);
      want(result.values, count * job_for(output, result.type).word_count * 8);
    } else {
      want(result.values, width == 0 ? bitmap_bytes(count) : count * width);
    }
    if (is_nullable(output) && !output.picks_from) {
      want(result.validity, bitmap_bytes(count));
    } else {
      result.null_count = 0;
    }
  }

  [[nodiscard]] Extraction job_for(Output const& output, Type const& type) const {
    Update const& update = folded_.updates[output.update];
    int const skipped = update.fold == Fold::add_exact && output.form != Form::word ? 1 : 0;
    Extraction job{.form = output.form,
                   .fold = update.fold,
                   .operand = update.operand.number,
                   .is_mean = output.is_mean,
                   .is_signed = type.id() != TypeId::uint64,
                   .may_overflow = output.overflow.has_value(),
                   .overflow = output.overflow.value_or(Overflow::wrap),
                   .width = output.form == Form::digits ? std::numeric_limits<int32_t>::max()
                                                        : type.byte_width(),
                   .first_word = folded_.first_words[output.update] + skipped,
                   .word_count = update.word_count - skipped,
                   .exponent = update.exponent,
                   .number = output.number,
                   .unit = std::pow(10.0, output.scale)};
    if (output.witness != no_update) job.witness = first_word(output.witness).data<uint64_t>();
    if (output.nonfinite != no_update) job.nonfinite = first_word(output.nonfinite).data<double>();
    return job;
  }

  exec::Call& call_;
  Folded const& folded_;
  /// For each update, the outputs that read it.
  std::vector<int> readers_;
  std::vector<ColumnData> results_;
  std::vector<Buffer*> wanted_;
  std::vector<int64_t> sizes_;
};

}  // namespace

std::vector<Column> finish(exec::Call& call, Folded const& folded,
                           std::span<Output const> outputs) {
  std::optional<exec::Mailbox> alarms;
  if (std::ranges::any_of(outputs, may_raise)) alarms.emplace(call, std::ssize(outputs));
  std::vector<Column> columns;
  std::vector<select::Picks> picks;
  for (ColumnData& data :
       Finisher(call, folded, outputs).run(outputs, alarms ? alarms->words() : nullptr)) {
    Output const& output = outputs[columns.size()];
    if (output.picks_from) {
      picks.push_back({*output.picks_from, data.values, data.row_count, is_nullable(output)});
    }
    columns.push_back(Column::unchecked(std::move(data)));
  }

  std::vector<Column> const picked = select::gather_children(call, picks, true);
  auto next = picked.begin();
  if (alarms) alarms->wait_for_stream();
  for (int64_t i = 0; i < std::ssize(outputs); ++i) {
    if (outputs[i].picks_from) columns[i] = *next++;
    if (alarms && (*alarms)[i] != exec::Mailbox::empty) {
      call.fail<OverflowError>("'", outputs[i].owner, "' overflows ", outputs[i].type.to_string());
    }
  }
  return columns;
}

}  // namespace steppe::aggregate
