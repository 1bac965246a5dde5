#include "core/backend.h"

extern const hk_backend hk_backend_baseline, hk_backend_avx2, hk_backend_avx512;

typedef struct {
    const char *name;
    const hk_backend *backend;
} instruction_set;

// Each runs wherever the next does.
static const instruction_set instruction_sets[] = {
    {"baseline", &hk_backend_baseline},
#ifdef __x86_64__
    {"avx2", &hk_backend_avx2},
    {"avx512", &hk_backend_avx512},
#endif
};

static int supported, chosen;

[[gnu::constructor]] static void choose_best() {
#ifdef __x86_64__
    __builtin_cpu_init();
    supported = (__builtin_cpu_supports("x86-64-v3") != 0) + (__builtin_cpu_supports("x86-64-v4") != 0);
#endif
    chosen = supported;
}

const hk_backend *hk_cpu_backend() { return instruction_sets[chosen].backend; }

const char *hk_instruction_set() { return instruction_sets[chosen].name; }

bool hk_use_instruction_set(const char *name) {
    for (int i = 0; i <= supported; i++) {
        if (strcmp(name, instruction_sets[i].name) != 0) continue;
        chosen = i;
        return true;
    }
    return false;
}
