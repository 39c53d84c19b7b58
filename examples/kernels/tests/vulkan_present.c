/* What a Vulkan target checks before anything else: that a driver offers a device. It needs no Vulkan headers. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

int main(void) {
  void *loader = dlopen("libvulkan.so.1", RTLD_NOW), *instance;
  if (!loader) return puts(dlerror()), 1;
  int (*create)(const void *, const void *, void **) = dlsym(loader, "vkCreateInstance");
  int (*enumerate)(void *, uint32_t *, void *) = dlsym(loader, "vkEnumeratePhysicalDevices");
  uint32_t settings[16] __attribute__((aligned(8))) = {1}; /* A VkInstanceCreateInfo with only its type set. */
  uint32_t count = 0;
  if (!create(settings, NULL, &instance)) enumerate(instance, &count, NULL);
  printf("Vulkan has %u devices.\n", count);
  return !count;
}
