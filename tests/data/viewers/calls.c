/* leaf is called 8 times, with arguments that add up to 380,000. */
#include <pthread.h>
#include <unistd.h>
volatile long sink;
void leaf(int n) { while (n--) sink++; }
void parse(void) { leaf(20000); leaf(40000); }
void render(void) { leaf(100000); usleep(2000); }
void *worker(void *unused) { render(); return unused; }
/* bpftrace names addresses only while the program is alive. */
void linger(int seconds) { sleep(seconds); }
int main(int argc, char **argv)
{
    pthread_t thread;
    for (int i = 0; i < 3; i++)
        parse();
    pthread_create(&thread, 0, worker, 0);
    render();
    pthread_join(thread, 0);
    linger(argc - 1);
}
