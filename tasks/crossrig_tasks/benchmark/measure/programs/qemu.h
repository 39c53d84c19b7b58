/* What is used of qemu's interface for plugins. Distributions do not ship its header. */
#include <stddef.h>
#include <stdint.h>

typedef uint64_t word;
struct block;
struct instruction;
struct info { const char *target_name; };
void qemu_plugin_register_vcpu_init_cb(word, void (*)(word, unsigned));
void qemu_plugin_register_vcpu_tb_trans_cb(word, void (*)(word, struct block *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct block *, void (*)(unsigned, void *), int, void *);
void qemu_plugin_register_vcpu_syscall_cb(
    word, void (*)(word, unsigned, int64_t, word, word, word, word, word, word, word, word));
void qemu_plugin_register_vcpu_syscall_ret_cb(word, void (*)(word, unsigned, int64_t, int64_t));
size_t qemu_plugin_tb_n_insns(const struct block *);
struct instruction *qemu_plugin_tb_get_insn(const struct block *, size_t);
word qemu_plugin_insn_vaddr(const struct instruction *);
void *qemu_plugin_insn_haddr(const struct instruction *);
