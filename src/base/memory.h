/* Memory for state that workers touch at every hop. */
#pragma once

#include <assert.h>
#include <stddef.h>

#define CACHE_LINE 64
#define HUGE_PAGE_SIZE ((size_t)2 << 20)

/* For a step of every hop, and for a template whose constant arguments must fold away. With a
 * sanitizer's checks in each copy, the copies would take many times as long to compile. */
#ifdef __SANITIZE_ADDRESS__
#define ALWAYS_INLINE inline
#else
#define ALWAYS_INLINE inline __attribute__((always_inline))
#endif

/* An assert() that is too dear for every hop, and so is checked only beside the sanitizers. */
#ifdef __SANITIZE_ADDRESS__
#define HOT_ASSERT(condition) assert(condition)
#else
#define HOT_ASSERT(condition) ((void)0)
#endif

#define NEVER_INLINE __attribute__((noinline))

/* For the seldom-taken half of a hop's step. Its callers keep their registers for the usual half.
 */
#define COLD __attribute__((cold, noinline))

/* As calloc(), but the block shares no cache line with another, a large one is in huge pages if
 * the kernel has them, and a count of 0 is no failure. Release it with free(). */
void *memory_aligned(size_t count, size_t size);

/* Starts to fetch a cache line. Use it in place of the builtin, which gcc takes to have no effect:
 * it drops every call of a function that does nothing else. */
static inline void memory_prefetch(const void *address)
{
	__builtin_prefetch(address);
	__asm__ volatile("");
}
