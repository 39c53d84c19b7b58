/* Runs a compute shader once, on a buffer that holds 21, and prints what it then holds. */
#include <stdio.h>
#include <vulkan/vulkan.h>

#define INFO(type, name, ...) &(type){.sType = VK_STRUCTURE_TYPE_##name, __VA_ARGS__}
#define CHECK(call) if ((call) < 0) return puts(#call), 1

int main(int count, char **arguments) {
  static uint32_t code[4096];
  size_t size = fread(code, 1, sizeof code, fopen(arguments[count - 1], "rb"));
  uint32_t one = 1, *value;
  VkInstance instance;
  VkPhysicalDevice gpu;
  VkPhysicalDeviceProperties properties;
  VkDevice device;
  VkQueue queue;
  VkApplicationInfo *application = INFO(VkApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3);
  CHECK(vkCreateInstance(INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO, .pApplicationInfo = application), 0, &instance));
  CHECK(vkEnumeratePhysicalDevices(instance, &one, &gpu));
  vkGetPhysicalDeviceProperties(gpu, &properties);
  VkDeviceQueueCreateInfo *queues =
      INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1});
  CHECK(vkCreateDevice(gpu, INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = queues), 0, &device));
  vkGetDeviceQueue(device, 0, 0, &queue);

  VkBuffer buffer;
  VkDeviceMemory memory; /* SwiftShader's one type of memory is visible to the host. */
  CHECK(vkCreateBuffer(device, INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = sizeof *value,
                                    .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT), 0, &buffer));
  CHECK(vkAllocateMemory(device, INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = 4096), 0, &memory));
  CHECK(vkBindBufferMemory(device, buffer, memory, 0));
  CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&value));
  *value = 21;

  const VkDescriptorType storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  VkDescriptorSetLayoutBinding binding = {0, storage, 1, VK_SHADER_STAGE_COMPUTE_BIT, 0};
  VkDescriptorSetLayout bindings;
  VkDescriptorPool descriptors;
  VkDescriptorSet set;
  CHECK(vkCreateDescriptorSetLayout(device, INFO(VkDescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                 .bindingCount = 1, .pBindings = &binding), 0, &bindings));
  CHECK(vkCreateDescriptorPool(device, INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                            .poolSizeCount = 1, .pPoolSizes = &(VkDescriptorPoolSize){storage, 1}),
                               0, &descriptors));
  CHECK(vkAllocateDescriptorSets(device, INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
                                              .descriptorPool = descriptors, .descriptorSetCount = 1,
                                              .pSetLayouts = &bindings), &set));
  vkUpdateDescriptorSets(device, 1, INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set, .descriptorCount = 1,
                                         .descriptorType = storage,
                                         .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, VK_WHOLE_SIZE}), 0, 0);

  VkPipelineShaderStageCreateInfo *stage = INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main");
  VkPipelineLayout layout;
  VkPipeline pipeline;
  CHECK(vkCreateShaderModule(device, INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = size,
                                          .pCode = code), 0, &stage->module));
  CHECK(vkCreatePipelineLayout(device, INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
                                            .pSetLayouts = &bindings), 0, &layout));
  CHECK(vkCreateComputePipelines(device, 0, 1, INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO,
                                                    .stage = *stage, .layout = layout), 0, &pipeline));

  VkCommandPool pool;
  VkCommandBuffer commands;
  CHECK(vkCreateCommandPool(device, INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO), 0, &pool));
  CHECK(vkAllocateCommandBuffers(device, INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = pool, .commandBufferCount = 1), &commands));
  CHECK(vkBeginCommandBuffer(commands, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, 0);
  vkCmdDispatch(commands, 1, 1, 1);
  CHECK(vkEndCommandBuffer(commands));
  CHECK(vkQueueSubmit(queue, 1, INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands), 0));
  CHECK(vkQueueWaitIdle(queue));
  printf("%u on %s\n", *value, properties.deviceName);
  vkDestroyDevice(device, 0);
}
