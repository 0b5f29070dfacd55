#include "asm/lower/patterns.hpp"

#include "vm/term/type_test.hpp"

namespace joist::assembler {
namespace {

class Matcher {
public:
    Matcher(FunctionBuilder& out, Operand otherwise, Bindings& bindings)
        : out_(out), otherwise_(otherwise), bindings_(bindings), values_(out, &bindings) {}

    void match(const Expression& pattern, Operand subject) {
        switch (pattern.kind) {
        case Expression::Kind::ignored: return;
        case Expression::Kind::name: return bind(pattern, subject);
        case Expression::Kind::tuple: return tuple(pattern, subject);
        case Expression::Kind::list: return list(pattern, subject);
        case Expression::Kind::map: return map(pattern, subject);
        case Expression::Kind::bits: return bits(pattern, subject);
        case Expression::Kind::alias:
            for (const Expression& part : pattern.parts) match(part, subject);
            return;
        default: return compare(subject, values_.operand(pattern));
        }
    }

private:
    void compare(Operand subject, Operand value) {
        out_.emit(Opcode::if_not_same, {subject, value, otherwise_});
    }

    // The subject is copied, since it may be a register that the pattern also binds.
    void bind(const Expression& name, Operand subject) {
        if (const Operand* earlier = bindings_.find(name)) return compare(subject, *earlier);
        const Operand copy = out_.temporary();
        out_.emit(Opcode::move, {copy, subject});
        bindings_.add(name, copy);
    }

    // For a part that `extract` puts in a temporary of its own.
    template <class Extract>
    void match_part(const Expression& pattern, Extract extract) {
        const Operand part = out_.temporary();
        extract(part);
        if (pattern.kind == Expression::Kind::name && bindings_.find(pattern) == nullptr) {
            return bindings_.add(pattern, part);
        }
        match(pattern, part);
    }

    void tuple(const Expression& pattern, Operand subject) {
        out_.emit(Opcode::test_tuple, {subject, Operand::number(pattern.parts.size()), otherwise_});
        for (std::size_t i = 0; i < pattern.parts.size(); ++i) {
            if (pattern.parts[i].kind == Expression::Kind::ignored) continue;
            match_part(pattern.parts[i], [&](Operand part) {
                out_.emit(Opcode::field, {part, subject, Operand::number(i), {}});
            });
        }
    }

    void list(const Expression& pattern, Operand subject) {
        const std::span elements = std::span(pattern.parts).first(pattern.parts.size() - 1);
        match_part(pattern.parts.back(), [&](Operand last_tail) {
            for (const Expression& element : elements) {
                const Operand tail = &element == &elements.back() ? last_tail : out_.temporary();
                match_part(element, [&](Operand head) {
                    out_.emit(Opcode::uncons, {head, tail, subject, otherwise_});
                });
                subject = tail;
            }
        });
    }

    void map(const Expression& pattern, Operand subject) {
        if (pattern.parts.size() == 1) {
            const auto test = Operand::number(static_cast<std::uint64_t>(TypeTest::map));
            out_.emit(Opcode::test_type, {test, subject, otherwise_});
        }
        for (const Expression& entry : std::span(pattern.parts).subspan(1)) {
            const Operand key = values_.operand(entry.parts[0]);
            match_part(entry.parts[1], [&](Operand part) {
                out_.emit(Opcode::map_get, {part, subject, key, otherwise_});
            });
        }
    }

    void bits(const Expression& pattern, Operand subject) {
        const Operand cursor = out_.temporary();
        out_.emit(Opcode::bits_open, {cursor, subject, otherwise_});
        bool takes_all = false;
        for (const Expression& part : pattern.parts) {
            if (takes_all) {
                throw SourceError((&part - 1)->span, "only the last segment may go without a size");
            }
            takes_all = segment(part, cursor);
        }
        if (takes_all) return;
        out_.emit(Opcode::bits_test, {cursor, Operand::number(0), Operand::number(0), otherwise_});
    }

    // Says whether it takes all that is left.
    bool segment(const Expression& pattern, Operand cursor) {
        const Expression& value = pattern.parts[0];
        const Operand all = Operand::constant("all"_atom);
        Operand size = values_.operand(pattern.parts[1]);
        Segment layout = pattern.segment;
        if (size == all && value.is_constant() && value.value.is_bitstring()) {
            size = Operand::constant(Term::from_size(bits::view(value.value).size));
            layout.unit = 1;
        }
        const Operand packed = Operand::number(layout.pack());
        const auto read = [&](Operand part) {
            out_.emit(Opcode::bits_read, {part, cursor, size, packed, otherwise_});
        };
        if (value.kind == Expression::Kind::ignored) {
            out_.emit(Opcode::bits_skip, {cursor, size, packed, otherwise_});
        } else if (value.is_constant() && layout.type == SegmentType::flonum) {
            const Operand part = out_.temporary();
            read(part);
            out_.emit(Opcode::if_ne, {part, Operand::constant(value.value), otherwise_});
        } else {
            match_part(value, read);
        }
        return size == all;
    }

    FunctionBuilder& out_;
    Operand otherwise_;
    Bindings& bindings_;
    ValueBuilder values_;
};

}  // namespace

void match_pattern(FunctionBuilder& out, const Expression& pattern, Operand subject,
                   Operand otherwise, Bindings& bindings) {
    Matcher(out, otherwise, bindings).match(pattern, subject);
}

void match_and_assign(FunctionBuilder& out, const Expression& pattern, Operand subject,
                      Operand otherwise) {
    if (otherwise.kind == Operand::Kind::absent) {
        otherwise = out.new_label();
        out.out_of_line([&] {
            out.place(otherwise);
            raise_tagged(out, "badmatch"_atom, subject);
        });
    }
    Bindings bindings;
    match_pattern(out, pattern, subject, otherwise, bindings);
    bindings.assign(out);
}

void raise_tagged(FunctionBuilder& out, Term tag, Operand culprit) {
    const Operand reason = out.temporary();
    out.emit(Opcode::tuple, {reason, Operand::constant(tag), culprit});
    out.emit(Opcode::raise, {Operand::constant("error"_atom), reason});
}

}  // namespace joist::assembler
