#include "common/link/ask.h"

#include <stdlib.h>

struct question {
    struct link *link;
    struct request request;
    json_t *answer;
    struct err *err;
};

static void on_welcome(void *context, const struct welcome *welcome)
{
    (void)welcome;
    struct question *question = context;
    session_send(link_session(question->link),
                 &(struct message){.type = MESSAGE_REQUEST, .request = question->request});
}

static void on_message(void *context, const struct message *message)
{
    struct question *question = context;
    if (message->type != MESSAGE_REPLY)
        return;
    const struct reply *reply = &message->reply;
    const char *body = reply->body.size ? (const char *)reply->body.data : "";
    if (!reply->ok) {
        err_record(question->err, 0, "%.*s", (int)reply->body.size, body);
        err_add_fix(question->err, "%s", reply->fix);
    } else if (!(question->answer = json_loadb(body, reply->body.size, 0, NULL))) {
        err_record(question->err, 0, "the coordinator's reply is not JSON");
    }
    link_close(question->link);
}

static void on_loss(void *context, const struct err *why, bool refused)
{
    (void)refused;
    struct question *question = context;
    *question->err = *why;
    link_close(question->link);
}

json_t *ask_coordinator(const struct link_settings *settings, const char *verb, const json_t *arguments,
                        struct err *err)
{
    uv_loop_t loop;
    int status = uv_loop_init(&loop);
    if (status != 0) {
        err_record(err, -status, "start an event loop");
        return NULL;
    }
    char *text = arguments ? json_dumps(arguments, JSON_COMPACT) : NULL;
    struct question question = {.request = {verb, text}, .err = err};
    struct session_handler handler = {
        .context = &question, .welcomed = on_welcome, .received = on_message, .lost = on_loss};
    question.link = link_open(&loop, settings, &(struct hello){.role = ROLE_CLIENT}, handler, err);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    free(text);
    return question.answer;
}
