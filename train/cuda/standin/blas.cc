// cublasGemmEx as its manual defines it, for column-major matrices of float32.
#include "../driver/blas.h"

#include "standin.h"

struct BlasContext {
  CUstream stream;
  void* workspace;
};

enum { SUCCESS = 0, INVALID_VALUE = 7, EXECUTION_FAILED = 13 };

extern "C" {
BlasCreate cublasCreate_v2;
BlasDestroy cublasDestroy_v2;
BlasSetStream cublasSetStream_v2;
BlasSetWorkspace cublasSetWorkspace_v2;
BlasGemm cublasGemmEx;
}

int cublasCreate_v2(BlasHandle* h) { return *h = new BlasContext{}, SUCCESS; }
int cublasDestroy_v2(BlasHandle h) { return delete h, SUCCESS; }
int cublasSetStream_v2(BlasHandle h, CUstream s) { return *h = {s, nullptr}, SUCCESS; }
int cublasSetWorkspace_v2(BlasHandle h, void* workspace, size_t) { return h->workspace = workspace, (size_t)workspace % 256 ? INVALID_VALUE : SUCCESS; }

int cublasGemmEx(BlasHandle h, int opA, int opB, int m, int n, int k, const void* alpha, const void* a, int, int lda, const void* b, int, int ldb,
                 const void* beta, void* c, int, int ldc, int compute, int) {
  if (!h->workspace || lda < (opA == BLAS_OP_N ? m : k) || ldb < (opB == BLAS_OP_N ? k : n) || ldc < m) return INVALID_VALUE;
  auto at = [compute](const void* matrix, int op, int stride, int row, int col) {
    float x = ((const float*)matrix)[op == BLAS_OP_N ? row + col * stride : col + row * stride];
    return compute == BLAS_COMPUTE_32F_FAST_TF32 ? roundedToTF32(x) : compute == BLAS_COMPUTE_32F_FAST_16BF ? roundedToBF16(x) : x;
  };
  auto multiply = [=, alpha = *(const float*)alpha, beta = *(const float*)beta] {
    for (int col = 0; col < n; col++)
      for (int row = 0; row < m; row++) {
        float sum = 0, &out = ((float*)c)[row + col * ldc];
        for (int i = 0; i < k; i++) sum += at(a, opA, lda, row, i) * at(b, opB, ldb, i, col);
        out = alpha * sum + (beta == 0 ? 0 : beta * out);
      }
  };
  return enqueue(h->stream, multiply) == CUDA_SUCCESS ? SUCCESS : EXECUTION_FAILED;
}
