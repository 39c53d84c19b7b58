/* The part of OpenCL 1.2 that the launcher uses. The NDK has neither its headers nor a library to link with, since
 * that is the phone maker's, so it is loaded at run time. */
#include <stddef.h>
#include <stdint.h>

typedef void *handle;

enum {
  CL_PLATFORM_NAME = 0x0902,
  CL_DEVICE_TYPE_DEFAULT = 1,
  CL_DEVICE_NAME = 0x102B,
  CL_DRIVER_VERSION = 0x102D,
  CL_MEM_READ_WRITE = 1,
  CL_MEM_COPY_HOST_PTR = 32,
  CL_RGBA = 0x10B5,
  CL_HALF_FLOAT = 0x10DD,
  CL_FLOAT = 0x10DE,
  CL_MEM_OBJECT_IMAGE2D = 0x10F1,
  CL_PROGRAM_BUILD_LOG = 0x1183,
};

struct image_format {
  uint32_t order, type;
};

struct image_description {
  uint32_t type;
  size_t width, height, depth, array_size, row_pitch, slice_pitch;
  uint32_t mip_levels, samples;
  handle buffer;
};

#define WAITS uint32_t, const handle *, handle *
#define OPENCL_FUNCTIONS(F)                                                                                            \
  F(int32_t, clGetPlatformIDs, uint32_t, handle *, uint32_t *)                                                         \
  F(int32_t, clGetPlatformInfo, handle, uint32_t, size_t, void *, size_t *)                                            \
  F(int32_t, clGetDeviceIDs, handle, uint64_t, uint32_t, handle *, uint32_t *)                                         \
  F(int32_t, clGetDeviceInfo, handle, uint32_t, size_t, void *, size_t *)                                              \
  F(handle, clCreateContext, const intptr_t *, uint32_t, const handle *, void *, void *, int32_t *)                    \
  F(handle, clCreateCommandQueue, handle, handle, uint64_t, int32_t *)                                                 \
  F(handle, clCreateProgramWithSource, handle, uint32_t, const char **, const size_t *, int32_t *)                     \
  F(int32_t, clBuildProgram, handle, uint32_t, const handle *, const char *, void *, void *)                           \
  F(int32_t, clGetProgramBuildInfo, handle, handle, uint32_t, size_t, void *, size_t *)                                \
  F(handle, clCreateKernel, handle, const char *, int32_t *)                                                           \
  F(handle, clCreateBuffer, handle, uint64_t, size_t, void *, int32_t *)                                               \
  F(handle, clCreateImage, handle, uint64_t, const struct image_format *, const struct image_description *, void *,    \
    int32_t *)                                                                                                         \
  F(int32_t, clSetKernelArg, handle, uint32_t, size_t, const void *)                                                   \
  F(int32_t, clEnqueueNDRangeKernel, handle, handle, uint32_t, const size_t *, const size_t *, const size_t *, WAITS)  \
  F(int32_t, clEnqueueReadBuffer, handle, handle, uint32_t, size_t, size_t, void *, WAITS)                             \
  F(int32_t, clEnqueueReadImage, handle, handle, uint32_t, const size_t *, const size_t *, size_t, size_t, void *,     \
    WAITS)                                                                                                             \
  F(int32_t, clFinish, handle)                                                                                         \
  F(int32_t, clReleaseMemObject, handle)                                                                               \
  F(int32_t, clReleaseKernel, handle)                                                                                  \
  F(int32_t, clReleaseProgram, handle)
