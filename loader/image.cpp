#include "loader/image.hpp"
