#include "vm/signals/ets_ownership.hpp"

#include "vm/signals/outgoing.hpp"
#include "vm/store/shared_state.hpp"

namespace joist::ets {
namespace {

// The catalogue's lock is held, so a new owner that ends at once finds the table among its own.
bool hand_over(Context& context, Table& table, Pid to, Term data) {
    Arena& heap = context.heap();
    const Pid from = context.process().pid;
    const Term notice =
        data.is_value()
            ? heap.tuple({"ETS-TRANSFER"_atom, identifier_of(heap, table), from.term(), data})
            : Term::nil();
    table.owner = to;
    if (signal_to(context.host(), to, SignalKind::table_gift, notice)) return true;
    table.owner = from;
    return false;
}

class FreeTableTask final : public SystemTask {
public:
    explicit FreeTableTask(Contents contents) : contents_(std::move(contents)) {}

    bool take_turn(Host& /*host*/) override {
        if (!contents_.empty() && contents_.back()->free_some(most_items)) contents_.pop_back();
        return contents_.empty();
    }

private:
    Contents contents_;
};

}  // namespace

Term identifier_of(Arena& arena, const Table& table) {
    return table.options.is_named ? table.name.load() : make_reference(arena, table.id);
}

bool give_away(Context& context, Table& table, Pid to, Term data) {
    bool is_given = false;
    context.host().shared().tables.with_metadata(
        table, [&](Metadata&) { is_given = hand_over(context, table, to, data); });
    return is_given;
}

void delete_heirless_tables(Context& context) {
    Catalogue& catalogue = context.worker().shared().tables;
    for (std::shared_ptr<Table>& owned : catalogue.owned_by(context.process().pid)) {
        // Each is freed as it is done with, since a deleted table gets new, empty indexes.
        const std::shared_ptr<Table> table = std::move(owned);
        bool has_heir = false;
        catalogue.with_metadata(*table,
                                [&](Metadata& metadata) { has_heir = metadata.heir.has_value(); });
        if (!has_heir) catalogue.remove(*table);
    }
}

void leave_tables(Context& context) {
    std::size_t objects = 0;
    Contents left;
    Catalogue& catalogue = context.host().shared().tables;
    for (const std::shared_ptr<Table>& table : catalogue.owned_by(context.process().pid)) {
        bool is_given = false;
        catalogue.with_metadata(*table, [&](Metadata& metadata) {
            const std::optional<Heir>& heir = metadata.heir;
            if (!heir) return;
            const Term data = heir->data ? heir->data->view() : Term::none();
            is_given = hand_over(context, *table, heir->pid, data);
        });
        if (is_given) continue;
        objects += table->totals().objects;
        Contents contents = catalogue.remove(*table);
        if (objects > SystemTask::most_items) std::ranges::move(contents, std::back_inserter(left));
    }
    if (!left.empty())
        context.host().processes().schedule_system_task(
            std::make_unique<FreeTableTask>(std::move(left)));
}

}  // namespace joist::ets
