#pragma once

#include <boost/container/deque.hpp>

namespace ortprof {

/// Grows and shrinks without a second copy. std::deque's small blocks scatter, and a pass over a
/// million items then waits for memory at each block.
template <typename Item>
using LongList =
    boost::container::deque<Item, void,
                            boost::container::deque_options_t<boost::container::block_size<size_t{1} << 14>>>;

}  // namespace ortprof
