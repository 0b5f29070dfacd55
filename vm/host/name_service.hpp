// The part of a Host that keeps registered names. Only the scheduler's own thread may call it.
#pragma once

#include <optional>
#include <vector>

#include "vm/term/identity.hpp"

namespace joist {

class NameService {
public:
    // Gives false if the name is taken, or the process has ended or already has a name.
    virtual bool register_name(Term name, Pid pid) = 0;
    // Gives false if nobody has the name.
    virtual bool unregister_name(Term name) = 0;
    virtual std::optional<Pid> whereis(Term name) = 0;
    virtual std::optional<Term> name_of(Pid pid) = 0;
    virtual std::vector<Term> registered_names() = 0;

protected:
    ~NameService() = default;
};

}  // namespace joist
