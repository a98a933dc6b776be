#include "cli/doctor/checklist.h"

#include "analyzer/offline/batch.h"

enum {
    ANALYSIS_MS = 4000, /* shared among the sample */
    MANY_FIELDS = 2,    /* per input. One alone, chance mutations often get right */
};

static bool report(void *context, size_t index, const struct finding *finding)
{
    (void)index;
    struct checklist *list = context;
    fputs("  ", list->screen.out);
    finding_print_summary(finding, &list->screen);
    return true;
}

static const char *prospects_of(const struct batch_totals *totals)
{
    if (totals->checksums)
        return "This target is likely to gain: it checks checksums, which AFL++ alone cannot keep right.";
    if (totals->relations && totals->relations >= MANY_FIELDS * totals->with_relations)
        return "This target is likely to gain: its inputs hold several lengths or offsets, which plain "
               "mutations break.";
    if (totals->relations)
        return "This target may gain a little: few fields were found. Seeds with more parts may show more.";
    if (totals->incomplete)
        return "It is too early to tell whether this target will gain: no field was found before time ran "
               "out. "
               "Give it longer with shiftwork analyze, or use smaller seeds.";
    return "This target is unlikely to gain: no length, offset or checksum field was found in its seeds. "
           "That is "
           "usual for text formats; for a binary one, make sure that the target accepts the seeds.";
}

const char *check_prospects(struct checklist *list, const struct program *program, struct runner *runner,
                            const struct input_list *sample)
{
    checklist_heading(list, "Analysis");
    struct batch_plan plan = {.program = program,
                              .runner = runner,
                              .inputs = sample,
                              .budget_ms = ANALYSIS_MS / sample->count,
                              .inherit = true,
                              .report = report,
                              .context = list};
    struct batch_totals totals;
    struct err err;
    if (!batch_run(&plan, &totals, &err)) {
        checklist_flag_err(list, GRADE_FAILURE, &err);
        return NULL;
    }
    if (totals.reacts || totals.incomplete)
        return prospects_of(&totals);
    checklist_flag(list, GRADE_FAILURE,
                   program->takes_file
                       ? "check its arguments, and that the parser itself is built with afl-clang-fast"
                       : "if it reads a file, put @@ among its arguments",
                   "the target does the very same whatever its input");
    return NULL;
}
