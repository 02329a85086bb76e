/* An MPI program that says where each rank is: "RANK SIZE SUM HOST NEIGHBOURS GPUS".
 *
 *   world die      rank 1 crashes while the others wait for it
 *   world abort    rank 1, or the only one, aborts with 17
 *   world until F  first makes started.RANK, and goes on reducing until the file F exists */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void reduce_until(const char *file, int rank)
{
    char name[32];
    snprintf(name, sizeof name, "started.%d", rank);
    FILE *mark = fopen(name, "w");
    if (!mark || fclose(mark) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    for (int all_see = 0; !all_see; usleep(20000)) {
        int sees = access(file, F_OK) == 0;
        MPI_Allreduce(&sees, &all_see, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    }
}

int main(int count, char **words)
{
    const char *mode = count > 1 ? words[1] : "", *gpus = getenv("CUDA_VISIBLE_DEVICES");
    int rank, size, sum, neighbours;
    char host[256];
    MPI_Comm node;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD); /* so that no rank is still starting when another dies */
    if (rank == 1 && strcmp(mode, "die") == 0)
        raise(SIGKILL);
    if (rank == 1 % size && strcmp(mode, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 17);
    if (strcmp(mode, "until") == 0)
        reduce_until(words[2], rank);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    gethostname(host, sizeof host);
    printf("%d %d %d %s %d %s\n", rank, size, sum, host, neighbours, gpus && *gpus ? gpus : "-");
    return MPI_Finalize();
}
