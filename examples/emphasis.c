/* Pre-emphasis, as firmware would have it. Build it with
   cc -O2 -shared -fPIC emphasis.c -o emphasis.so */

#ifdef _WIN32
__declspec(dllexport)
#endif
void emphasise(const float *in, float *out, int count, float amount, float *last)
{
    for (int n = 0; n < count; n++) {
        out[n] = in[n] - amount * *last;
        *last = in[n];
    }
}
